package sweep

import (
	"testing"

	"github.com/hpart/hpart/internal/sweepfile"
)

func TestManagedRowOfVersion1(t *testing.T) {
	rows, err := Read("testdata/version1.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	row := rows[1]
	if kernel, _, err := new(Binder).Bind(&row); err != nil || kernel.Name != "twice" || row.Memory != sweepfile.Managed {
		t.Fatalf("got a row on %s memory, %v", row.Memory, err)
	}
	if row.Partial = false; row.Check() == nil {
		t.Error("a managed row may be scored")
	}
	if row.Partial, row.Points[0].Split = true, []int{50, 50}; row.Check() == nil {
		t.Error("a managed row may have a mix")
	}
}
