package e2e

import (
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/pintail-data/pintail/e2e/harness"
)

// filesIn lists the files at any depth below a folder whose slashed paths match.
func filesIn(t *testing.T, dir, pattern string) (paths []string) {
	t.Helper()
	err := filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		if filepath.Base(path) == ".bin" { // Other packages' tests change it meanwhile.
			return fs.SkipDir
		}
		if regexp.MustCompile(pattern).MatchString(filepath.ToSlash(path)) {
			paths = append(paths, path)
		}
		return err
	})
	if err != nil || len(paths) == 0 {
		t.Fatalf("nothing in %s matches %s: %v", dir, pattern, err)
	}
	return paths
}

func manualPages(t *testing.T) []string {
	return slices.Concat([]string{"../README.md", "../CHANGELOG.md", "../CONTRIBUTING.md"}, filesIn(t, "../docs", `\.md$`), filesIn(t, "../examples", `\.md$`))
}

var fencedBlock = regexp.MustCompile("(?ms)^```(\\w*)\n(.*?)^```$")

// shownDAGs gives the DAG files on a page. An excerpt with no tasks gets one.
func shownDAGs(t *testing.T, page string) (dags []string) {
	otherFile := regexp.MustCompile(`(?m)^(# pintail\.yaml|kind:|connections:|retention:)`)
	for _, block := range fencedBlock.FindAllStringSubmatch(harness.ReadText(t, page), -1) {
		switch language, text := block[1], block[2]; {
		case language != "yaml" && language != "yml" || otherFile.MatchString(text):
		case strings.Contains("\n"+text, "\ntasks:"):
			dags = append(dags, text)
		default:
			dags = append(dags, text+"tasks: {only: {empty: true}}\n")
		}
	}
	return dags
}

func TestManualShowsOnlyValidDAGs(t *testing.T) {
	t.Parallel()
	harness.SQLiteOnly(t, "check does not open the store")
	schema, count := printedSchema(harness.NewProject(t)), 0
	for _, page := range manualPages(t) {
		for _, text := range shownDAGs(t, page) {
			count++
			t.Run(filepath.Base(page), func(t *testing.T) {
				if err := validateYAML(t, schema, text); err != nil {
					t.Error(err)
				}
				check := harness.NewProject(t, "dags/shown.yaml", text, "warehouse/dbt_project.yml", "name: shop", "warehouse/models/customers.sql", "{{ config(tags='nightly') }} select 1 as id",
					"include/ducks.py", harness.ReadText(t, "../examples/frames/include/ducks.py"), "score.py", "def score(): pass").Start("check", "--json")
				_ = check.Wait() // An excerpt may read a table that its reader is taken to have.
				for _, problem := range harness.Decode[[]struct{ Problems []struct{ Message string } }](check)[0].Problems {
					if !strings.HasPrefix(problem.Message, "Catalog Error: Table with name") {
						t.Error(problem.Message)
					}
				}
			})
		}
	}
	if count < 20 {
		t.Errorf("found only %d DAGs in the manual", count)
	}
}

func TestManualOpensWithTheExampleAsItIs(t *testing.T) {
	name, text, _ := strings.Cut(shownDAGs(t, "../README.md")[0], "\n")
	if example := harness.ReadText(t, "../"+strings.TrimPrefix(name, "# ")); text != example {
		t.Errorf("the README shows\n%s\nbut the file has\n%s", text, example)
	}
}

// anchorsOf names a page's headings as GitHub does.
func anchorsOf(page string) (anchors []string) {
	punctuation := regexp.MustCompile(`[^\pL\pN_ -]`)
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)`).FindAllStringSubmatch(fencedBlock.ReplaceAllString(page, ""), -1) {
		anchors = append(anchors, strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(heading[1]), ""), " ", "-"))
	}
	return anchors
}

func TestManualLinksLeadSomewhere(t *testing.T) {
	linked := map[string]bool{}
	for _, page := range manualPages(t) {
		prose := regexp.MustCompile("`[^`\n]*`").ReplaceAllString(fencedBlock.ReplaceAllString(harness.ReadText(t, page), ""), "")
		for _, link := range regexp.MustCompile(`\]\(([^):]+)\)`).FindAllStringSubmatch(prose, -1) {
			target := page
			file, anchor, _ := strings.Cut(link[1], "#")
			if file != "" {
				target = filepath.Join(filepath.Dir(page), file)
				linked[target] = true
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s links to %s, which is not there", page, link[1])
			} else if anchor != "" && !slices.Contains(anchorsOf(harness.ReadText(t, target)), anchor) {
				t.Errorf("%s links to %s, but there is no such heading", page, link[1])
			}
		}
	}
	for _, page := range filesIn(t, "../docs", `\.(md|png)$`) {
		if !linked[page] {
			t.Errorf("nothing links to %s", page)
		}
	}
}

// TestManualTutorial types the tutorial in. A YAML block is the file that its
// first line names, and a JSON block is how the output before it ends.
func TestManualTutorial(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t)
	var s *harness.Server
	var printed string
	for _, block := range fencedBlock.FindAllStringSubmatch(harness.ReadText(t, "../docs/tutorial.md"), -1) {
		switch language, text := block[1], block[2]; {
		case language == "yaml":
			name, _, _ := strings.Cut(strings.TrimPrefix(text, "# "), "\n")
			p.Write(name, text)
		case language == "json":
			if !strings.HasSuffix(printed, text) {
				t.Errorf("the tutorial shows\n%sbut the output was\n%s", text, printed)
			}
		case text == "pintail serve\n":
			s = p.Serve() // On a free port.
		case strings.HasSuffix(text, "# fails\n"):
			failed := p.Command("bash", "-ec", text).Begin().Expect(1)
			harness.ExpectAll(t, failed.Stdout.String()+failed.Stderr.String(), "unique", "2026-03-04")
			p.ExpectRows("SELECT count(*) AS n FROM orders", `[{"n":5}]`)
		default:
			printed = p.Command("bash", "-ec", text).Begin().Expect(0).Stdout.String()
			if _, folder, moves := strings.Cut(text, "\ncd "); moves {
				p.Dir = p.Path(strings.TrimSpace(folder))
			}
		}
	}
	if s == nil {
		t.Fatal("the tutorial never starts the server")
	}
	filesIn(t, p.Path("out"), `/by_region_[0-9-]{10}\.xlsx$`)
	p.ExpectRows("SELECT orders FROM by_region WHERE region = 'west'", `[{"orders":2}]`)
	s.AwaitRun("orders", s.Trigger("orders"), "success")
	if s.Call(http.StatusOK, "GET", "/api/v2/dags/orders", "")["next_dagrun_run_after"] == nil {
		t.Error("the tutorial's DAG has no next run")
	}
}

// exampleTests names the test that runs each example's DAG files and programs.
// The others have a test beside them.
var exampleTests = map[string]string{
	"air-quality/dags/air_quality.yaml": "TestAirQualityInEveryStore",
	"airflow/dags/air_quality.py":       "TestExamplesInAirflowsStyle",
	"airflow/dags/cloudquery.py":        "TestExamplesInAirflowsStyle",
	"airflow/dags/custom_operator.py":   "TestExamplesInAirflowsStyle",
	"airflow/dags/duck_operators.py":    "TestExamplesInAirflowsStyle",
	"airflow/dags/ducks.py":             "TestExamplesInAirflowsStyle",
	"company/dags/company.yaml":         "TestTheCompanyExample",
	"ducks/dags/ducks.yaml":             "TestScripts",
	"frames/dags/ducks.yaml":            "TestPythonExample",
	"dbt/dags/library.yaml":             "TestTheExampleIsAGroupOfItsDAG",
	"frames/dags/garden.yaml":           "TestPythonExample",
	"go/excel/dags/pond.yaml":           "TestAProgramInAModuleOfItsOwn",
	"go/excel/main.go":                  "TestAProgramInAModuleOfItsOwn",
	"nightly-api/dags/nightly_api.yaml": "TestNightlyAPI",
	"shop/dags/shop.yaml":               "TestTheShopGivesTheSameAnswers",
	"xkcd/dags/xkcd.yaml":               "TestSyncOfXkcdKeepsItsRowsWhenTheSourceFails",
}

func TestManualHasNoExampleWithoutATest(t *testing.T) {
	var sources string
	for _, path := range filesIn(t, ".", `_test\.go$`) {
		sources += harness.ReadText(t, path)
	}
	for _, path := range filesIn(t, "../examples", `/dags/.*\.(ya?ml|py)$|/main\.go$`) {
		_, err := os.Stat(strings.TrimSuffix(path, ".go") + "_test.go")
		if name := strings.TrimPrefix(path, "../examples/"); err != nil && !strings.Contains(sources, "func "+exampleTests[name]+"(t *testing.T)") {
			t.Errorf("no test runs %s; write one, and add it to exampleTests", name)
		}
	}
}
