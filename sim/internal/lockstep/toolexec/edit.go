package main

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// An edit finds its place by syntax, and adds no line, so that stacks stay true. It has one of the three places.
type edit struct {
	// function is "Name", "Type.Name" or, for a method of any type, ".Name". The code goes at the start of its body.
	// There $0 is the receiver, and $1 the first parameter.
	function string
	// call is the function of each call that the code replaces. There $0 is the call, and $1 its last argument.
	call string
	// constant is the one whose value the code replaces.
	constant string

	code string
}

func (e edit) String() string { return cmp.Or(e.function, e.call, e.constant) }

type replacement struct {
	from, to token.Pos
	code     string
}

// edited returns a file with the edits that have a place in it, and marks those as made. It returns nil if there are none.
func edited(path string, edits []edit, made []bool) ([]byte, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	file, err := parser.ParseFile(token.NewFileSet(), path, text, parser.SkipObjectResolution)
	if err != nil {
		return nil, err
	}
	source := func(n ast.Node) string { return string(text[n.Pos()-file.FileStart : n.End()-file.FileStart]) }
	var all []replacement
	for node := range ast.Preorder(file) {
		for i, e := range edits {
			if r, ok := e.at(node, source); ok {
				all, made[i] = append(all, r), true
			}
		}
	}
	if all == nil {
		return nil, nil
	}
	for _, r := range slices.Backward(all) {
		text = slices.Replace(text, int(r.from-file.FileStart), int(r.to-file.FileStart), []byte(r.code)...)
	}
	path, err = filepath.Abs(path)
	return append(fmt.Appendf(nil, "//line %s:1:1\n", path), text...), err
}

func (e edit) at(node ast.Node, source func(ast.Node) string) (replacement, bool) {
	switch n := node.(type) {
	case *ast.FuncDecl:
		if e.names(n) && n.Body != nil {
			return replacement{n.Body.Lbrace + 1, n.Body.Lbrace + 1, e.filled(parameters(n)) + ";"}, true
		}
	case *ast.CallExpr:
		if e.call != "" && e.call == source(n.Fun) && len(n.Args) > 0 {
			return replacement{n.Pos(), n.End(), e.filled([]string{source(n), source(n.Args[len(n.Args)-1])})}, true
		}
	case *ast.ValueSpec:
		if n.Names[0].Name == e.constant && len(n.Values) == 1 {
			return replacement{n.Values[0].Pos(), n.Values[0].End(), e.code}, true
		}
	}
	return replacement{}, false
}

func (e edit) names(f *ast.FuncDecl) bool {
	if f.Recv == nil {
		return e.function == f.Name.Name
	}
	method := "." + f.Name.Name
	return e.function == method || e.function == strings.TrimPrefix(types.ExprString(f.Recv.List[0].Type), "*")+method
}

// parameters returns their names, after that of the receiver or an empty one.
func parameters(f *ast.FuncDecl) []string {
	names := []string{""}
	if f.Recv != nil && f.Recv.List[0].Names != nil {
		names[0] = f.Recv.List[0].Names[0].Name
	}
	for _, field := range f.Type.Params.List {
		for _, name := range field.Names {
			names = append(names, name.Name)
		}
	}
	return names
}

func (e edit) filled(values []string) string {
	var pairs []string
	for i, value := range values {
		pairs = append(pairs, fmt.Sprint("$", i), value)
	}
	return strings.NewReplacer(pairs...).Replace(e.code)
}
