package main

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"html"
	"net/url"
	"strings"
	"unicode/utf16"

	"golang.org/x/text/unicode/norm"

	"pulumi-tfbridge/testdata/providers/internal/fixture"
)

func quoteJSON(text string) string { return string(fixture.Must(json.Marshal(text))) }

// plainJSON leaves <, > and & as they are.
func plainJSON(text string) string {
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	fixture.Check(encoder.Encode(text))
	return strings.TrimSpace(out.String())
}

// asciiJSON escapes all that is not ASCII, as Python and Java do.
func asciiJSON(text string) string {
	var out strings.Builder
	for _, unit := range utf16.Encode([]rune(quoteJSON(text))) {
		if unit < 0x80 {
			out.WriteByte(byte(unit))
		} else {
			fmt.Fprintf(&out, `\u%04X`, unit)
		}
	}
	return out.String()
}

// forms gives the text in each form, by name. Whatever a form adds to it is punctuation.
func forms(text string) map[string]string {
	lines := strings.Split(strings.TrimSpace(text), "\n")
	all := map[string]string{
		"plain":       text,
		"trimmed":     strings.TrimSpace(text),
		"decomposed":  norm.NFD.String(text),
		"last-line":   strings.TrimSpace(lines[len(lines)-1]),
		"indented":    "  " + strings.Join(lines, "\n  "),
		"go":          fmt.Sprintf("%q", text),
		"go-ascii":    fmt.Sprintf("%+q", norm.NFD.String(text)),
		"json":        quoteJSON(text),
		"json-plain":  plainJSON(text),
		"json-ascii":  asciiJSON(text),
		"json-twice":  quoteJSON(asciiJSON(text)),
		"json-in-go":  fmt.Sprintf("%q", plainJSON(text)),
		"json-base64": base64.StdEncoding.EncodeToString([]byte(quoteJSON(text))),
		"json-query":  url.QueryEscape(quoteJSON(text)),
		"query":       url.QueryEscape(text),
		"path":        url.PathEscape(text),
		"html":        html.EscapeString(text),
		"hex":         hex.EncodeToString([]byte(text)),
	}
	for shift := range 3 {
		shifted := []byte(strings.Repeat(":", shift) + text)
		all[fmt.Sprint("base64-", shift)] = base64.StdEncoding.EncodeToString(shifted)
		all[fmt.Sprint("base64-url-", shift)] = base64.RawURLEncoding.EncodeToString(shifted)
	}
	return all
}
