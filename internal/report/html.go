package report

import (
	"html/template"
	"io"
	"strings"
)

var page = template.Must(template.New("page").Parse(`<!doctype html><meta charset="utf-8"><title>evenhand report</title><pre>{{.}}</pre>`))

// WriteHTML writes the audit as a self-contained web page.
func (d *Document) WriteHTML(w io.Writer) error {
	var text strings.Builder
	d.WriteText(&text)
	return page.Execute(w, text.String())
}
