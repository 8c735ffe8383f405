package cli

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/pintail-data/pintail/dag"
	"github.com/pintail-data/pintail/internal/analysis/check"
	"github.com/pintail-data/pintail/internal/cli/view"
	"github.com/pintail-data/pintail/internal/model"
	"github.com/pintail-data/pintail/internal/project"
)

func (s *session) checkCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "check [PATH...]",
		Short: "Validate DAGs, templates and SQL, down to their columns, and run nothing",
		RunE: func(command *cobra.Command, paths []string) error {
			verdicts, err := s.check(command.Context(), paths)
			if err != nil {
				return err
			}
			if len(verdicts) == 0 {
				return model.Invalidf("there are no DAG files to check; `pintail init` writes one")
			}
			return s.showVerdicts(verdicts)
		},
	}
}

// check checks files and folders, each as part of its own project.
func (s *session) check(ctx context.Context, paths []string) (verdicts []check.Verdict, err error) {
	pathsIn := map[string][]string{}
	var projects []string
	if len(paths) == 0 {
		dir, err := project.Find(".")
		if err != nil {
			return nil, model.Invalid(err)
		}
		paths = []string{dir}
	}
	for _, path := range paths {
		if _, err := os.Stat(path); err != nil {
			return nil, model.Invalidf("there is no file or folder %s", path)
		}
		if path, err = filepath.Abs(path); err != nil {
			return nil, err
		}
		dir, err := project.Find(path)
		if err != nil {
			return nil, model.Invalid(err)
		}
		if pathsIn[dir] == nil {
			projects = append(projects, dir)
		}
		pathsIn[dir] = append(pathsIn[dir], path)
	}
	for _, dir := range projects {
		found, err := s.checkProject(ctx, dir, pathsIn[dir])
		if err != nil {
			return nil, err
		}
		verdicts = append(verdicts, found...)
	}
	return verdicts, nil
}

func (s *session) checkProject(ctx context.Context, dir string, paths []string) ([]check.Verdict, error) {
	w, err := s.openWorkspace(dir)
	if err != nil {
		return nil, err
	}
	defer func() { _ = w.Close() }() // Nothing was written.
	var files []string
	for _, path := range paths {
		var found []string
		switch info, statErr := os.Stat(path); {
		case path == w.Dir:
			found, err = w.Loader.All()
		case statErr == nil && info.IsDir():
			found, err = w.Loader.Discover(path)
		case filepath.Base(path) != "pintail.yaml": // Opening the project has checked that.
			found = []string{path}
		}
		if err != nil {
			return nil, err
		}
		files = append(files, found...)
	}
	slices.Sort(files)
	verdicts := w.Check(ctx, slices.Compact(files))
	for _, verdict := range verdicts {
		for i, note := range verdict.Notes {
			verdict.Notes[i] = w.Masker.Mask(note)
		}
		for _, problem := range verdict.Problems {
			problem.Message, problem.Excerpt = w.Masker.Mask(problem.Message), w.Masker.Mask(problem.Excerpt)
			if !filepath.IsAbs(problem.At.File) {
				problem.At.File = filepath.Join(w.Dir, problem.At.File)
			}
			problem.At.File = s.shorten(problem.At.File)
		}
		for i, unchecked := range verdict.Unchecked {
			verdict.Unchecked[i].Reason = w.Masker.Mask(unchecked.Reason)
		}
	}
	return verdicts, nil
}

func (s *session) showVerdicts(verdicts []check.Verdict) error {
	var problems model.Problems
	documents := make([]any, len(verdicts))
	for i, verdict := range verdicts {
		problems = append(problems, verdict.Problems...)
		documents[i] = verdictJSON(s.shorten(verdict.File), verdict)
		if !s.json && len(verdict.Problems) == 0 {
			s.out.Done("%s: %s, %s", s.shorten(verdict.File), verdict.DAG.ID, view.Count(len(verdict.DAG.Tasks), "task"))
			for _, note := range verdict.Notes {
				s.out.Line("  %s", note)
			}
		}
		if !s.json {
			s.showUnchecked(verdict)
		}
	}
	if s.json {
		s.out.JSON(documents)
	}
	if len(problems) == 0 {
		return nil
	}
	_ = s.out.Flush() // So that the two streams come in order; Main reports any error.
	s.err.Problems(problems)
	return shownError{exitInvalid}
}

// showUnchecked lists the first few tasks that could not be checked in full.
func (s *session) showUnchecked(verdict check.Verdict) {
	const most = 10
	for _, unchecked := range verdict.Unchecked[:min(most, len(verdict.Unchecked))] {
		s.out.Note("  unchecked: %s of %s: %s", unchecked.TaskID, verdict.DAG.ID, unchecked.Reason)
	}
	if more := len(verdict.Unchecked) - most; more > 0 {
		s.out.Note("  unchecked: %d more, which --json lists", more)
	}
}

func verdictJSON(file string, verdict check.Verdict) *dag.Object {
	var dagID any
	if verdict.DAG != nil {
		dagID = verdict.DAG.ID
	}
	problems := make([]any, len(verdict.Problems))
	for i, p := range verdict.Problems {
		problems[i] = new(dag.Object).
			Set("file", p.At.File).Set("line", int64(p.At.Line)).Set("column", int64(p.At.Column)).Set("message", p.Message)
	}
	unchecked := make([]any, len(verdict.Unchecked))
	for i, u := range verdict.Unchecked {
		unchecked[i] = new(dag.Object).Set("task_id", u.TaskID).Set("reason", u.Reason)
	}
	document := new(dag.Object).Set("file", file).Set("dag_id", dagID).Set("problems", problems).Set("unchecked", unchecked)
	if len(verdict.Notes) > 0 {
		notes := make([]any, len(verdict.Notes))
		for i, note := range verdict.Notes {
			notes[i] = note
		}
		document.Set("notes", notes)
	}
	return document
}
