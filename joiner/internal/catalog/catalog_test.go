package catalog_test

import (
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/brooklet-dev/brooklet/joiner/internal/catalog"
	"github.com/brooklet-dev/brooklet/storage/row"
)

func TestDependentsFollowEachCopy(t *testing.T) {
	original := catalog.New()
	original.Put(&catalog.Source{Name: "ORDERS"})
	original.Put(&catalog.Source{Name: "LARGE", Inputs: []string{"ORDERS"}})
	original.PutInsert("INTO_ORDERS", catalog.Insert{Target: "ORDERS", Inputs: []string{"OTHER"}})
	original.PutInsert("FROM_ORDERS", catalog.Insert{Target: "OTHER", Inputs: []string{"ORDERS"}})

	scratch := original.Clone()
	scratch.Drop("LARGE")
	scratch.DropInsert("INTO_ORDERS")
	scratch.PutType("CENTS", row.Int.Type())

	for c, want := range map[*catalog.Catalog]catalog.Dependents{
		original: {Derived: []string{"LARGE"}, Readers: []string{"FROM_ORDERS"}, Writers: []string{"INTO_ORDERS"}},
		scratch:  {Readers: []string{"FROM_ORDERS"}},
	} {
		if diff := cmp.Diff(want, c.Dependents("ORDERS")); diff != "" {
			t.Error(diff)
		}
	}
	if _, leaked := original.Type("CENTS"); leaked {
		t.Error("a type defined in the clone is in the original")
	}
}
