package evaluate

import (
	"testing"

	"github.com/hpart/hpart/model"
)

func TestOneTimingMendsABadGuess(t *testing.T) {
	var f fold
	examples := simulatedExamples(10, "a")
	for i := range examples {
		f.test = append(f.test, &launch{Example: &examples[i]})
	}
	// The nominal prior takes the simulated GPU for a far better one.
	nominal := model.Parameters{Prior: model.NominalPrior()}
	m, err := model.New(nominal)
	if err != nil {
		t.Fatal(err)
	}
	f.choose(m)
	if err := f.record(roofline, nominal); err != nil {
		t.Fatal(err)
	}
	o := outcomeOf(f.test)
	for name, timed := range map[string]Comparison{"the same size": o.OneTiming.SameSize, "another size": o.OneTiming.OtherSize} {
		if best := timed.Baselines[string(roofline)]; best < max(o.OracleShare+0.02, timed.OracleShare) {
			t.Errorf("a timing at %s takes the share from %.3f to %.3f, and with the best gain to %.3f", name, o.OracleShare, timed.OracleShare, best)
		}
	}
	if timed := o.OneTiming.SameSize.OracleShare; timed < o.OracleShare+0.02 {
		t.Errorf("with the runtime's gain, a timing takes the share from %.3f to %.3f", o.OracleShare, timed)
	}
	for _, l := range f.test {
		earlier := l.secondCalls[otherSize].earlier.Row
		if earlier.Program != l.Row.Program || earlier.Memory != l.Row.Memory || earlier.Size != l.Row.Size/8 && l.Row.Size > 1<<12 {
			t.Fatalf("%s learns from %s", l.name(), l.secondCalls[otherSize].earlier.name())
		}
		if scored := len(l.secondCalls[sameSize].Row.Points[0].Seconds); scored != len(l.Row.Points[0].Seconds)-1 {
			t.Fatalf("%s is scored on the repeat that it learnt from", l.name())
		}
	}
}
