package rest

import (
	"context"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/registry/customresource/tableconvertor"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// table lays objects out for kubectl. It runs behind the gate, so ages are by the world's clock.
func (r *request) table(page []client.Object, listMeta metav1.ListMeta) (table *metav1.Table, err error) {
	if !r.kind.Custom() {
		table = builtinTable(r.kind.New(), page)
	} else if table, err = r.customTable(page); err != nil {
		return nil, err
	}
	table.SetGroupVersionKind(metav1.SchemeGroupVersion.WithKind("Table"))
	table.ListMeta = listMeta
	for i, obj := range page {
		table.Rows[i].Object.Object = metadata(obj)
		if r.query("includeObject") == string(metav1.IncludeObject) {
			table.Rows[i].Object.Object = r.whole(obj)
		}
	}
	return table, nil
}

func builtinTable(empty client.Object, page []client.Object) *metav1.Table {
	table := new(metav1.Table)
	for _, c := range cells(empty) {
		name, wide := strings.CutPrefix(c.column, "+")
		column := metav1.TableColumnDefinition{Name: name, Type: "string"}
		if name == "Name" {
			column.Format = "name"
		}
		if wide {
			column.Priority = 1
		}
		table.ColumnDefinitions = append(table.ColumnDefinitions, column)
	}
	table.Rows = make([]metav1.TableRow, len(page))
	for i, obj := range page {
		for _, c := range cells(obj) {
			table.Rows[i].Cells = append(table.Rows[i].Cells, c.value)
		}
	}
	return table
}

func (r *request) customTable(page []client.Object) (*metav1.Table, error) {
	columns := r.kind.Definition.AdditionalPrinterColumns
	if len(columns) == 0 {
		columns = []apiextensionsv1.CustomResourceColumnDefinition{{Name: "Age", Type: "date", JSONPath: ".metadata.creationTimestamp"}}
	}
	convertor, err := tableconvertor.New(columns)
	if err != nil {
		return nil, err
	}
	var list unstructured.UnstructuredList
	for _, obj := range page {
		list.Items = append(list.Items, *r.whole(obj).(*unstructured.Unstructured))
	}
	return convertor.ConvertToTable(context.Background(), &list, nil)
}
