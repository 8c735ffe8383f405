package api

import (
	"io/fs"
	"net/http"
	"sync"

	"github.com/klauspost/compress/gzhttp"

	"github.com/pintail-data/pintail/internal/api/route"
	"github.com/pintail-data/pintail/web"
)

// addPages serves the web UI. It is the same for everyone, and holds no data.
func addPages(r *route.Router) {
	compressed := sync.OnceValue(func() http.Handler { return gzhttp.GzipHandler(http.HandlerFunc(servePage)) })
	for _, path := range []string{"/{$}", "/dags/", "/tables", "/assets", "/query", "/admin", "/admin/", "/static/{file}"} {
		route.Page(r, path, func(w http.ResponseWriter, req *http.Request) { compressed().ServeHTTP(w, req) })
	}
}

func servePage(w http.ResponseWriter, req *http.Request) {
	name := "dist/index.html"
	if file := req.PathValue("file"); file != "" {
		name = "dist/static/" + file
		if _, err := fs.Stat(web.Bundle, name); err == nil {
			w.Header().Set("Cache-Control", "max-age=31536000, immutable") // Its name holds a hash of its text.
		}
	}
	http.ServeFileFS(w, req, web.Bundle, name)
}
