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
	row.Partial = false
	if row.Check() == nil {
		t.Error("a managed row may be scored")
	}
	row.Partial = true
	row.Points[0].Split = []int{50, 50}
	if row.Check() == nil {
		t.Error("a managed row may have a mix")
	}
}
