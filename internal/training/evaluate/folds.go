package evaluate

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/hpart/hpart/datasets"
	"github.com/hpart/hpart/internal/training/fit"
)

// sealedGroup is the group of all programs of the sealed families. No family or program has its name.
const sealedGroup = "\x00sealed"

// usualFolds leaves each fold most of the families to train on, and an evaluation minutes long.
const usualFolds = 6

// divide makes the folds, and says whether they hold out a "family" or, in a sweep
// of a single family, a "program".
func divide(examples []fit.Example, opts protocol) (folds []*fold, heldOut string, err error) {
	if err := checkLeftOut(examples, opts.test); err != nil {
		return nil, "", err
	}
	scored := examples
	if len(opts.test) > 0 {
		scored = opts.test
	}
	kinship := fit.Kinship(slices.Concat(scored, examples))
	groupOf, groups, heldOut := group(kinship, opts.Tuning)
	if len(groups) < 2 {
		return nil, "", errors.New("evaluation holds programs out of training, so it needs at least two different kernels that are not synthetic")
	}

	n := min(len(groups), max(cmp.Or(opts.Folds, usualFolds), 2))
	// The last fold tests the sealed families.
	for range n + 1 {
		folds = append(folds, &fold{})
	}
	homeOf := func(e *fit.Example) int {
		switch group, written := groupOf[e.Row.Program]; {
		case !written:
			return -1
		case group == sealedGroup:
			return n
		default:
			return slices.Index(groups, group) % n
		}
	}
	for i := range examples {
		home := homeOf(&examples[i])
		for j, f := range folds {
			if j != home && home != n {
				f.train = append(f.train, examples[i])
			}
		}
	}
	for i := range scored {
		e := &scored[i]
		home := homeOf(e)
		if home < 0 || e.Row.Partial || home == n && opts.Tuning {
			continue
		}
		l := &launch{Example: e, family: groupOf[e.Row.Program], sealed: home == n}
		if l.sealed {
			l.family = kinship[e.Row.Program].Family
		}
		folds[home].test = append(folds[home].test, l)
	}
	folds = slices.DeleteFunc(folds, func(f *fold) bool { return len(f.test) == 0 })
	if len(folds) == 0 {
		return nil, "", errors.New("no launch can be scored: that takes all its splits, and a program that is not synthetic")
	}
	return folds, heldOut, nil
}

// group puts each program in the group that it is held out with, and lists the groups
// other than sealedGroup. Unless tuning, a sweep with too few other families seals none.
func group(kinship map[string]fit.Kin, tuning bool) (groupOf map[string]string, groups []string, heldOut string) {
	by := func(key func(fit.Kin) string, seal bool) {
		groupOf = map[string]string{}
		for program, kin := range kinship {
			groupOf[program] = key(kin)
			if seal && slices.Contains(datasets.SealedFamilies, kin.Family) {
				groupOf[program] = sealedGroup
			}
		}
		groups = slices.DeleteFunc(slices.Compact(slices.Sorted(maps.Values(groupOf))), func(g string) bool { return g == sealedGroup })
	}
	for _, seal := range []bool{true, tuning} {
		by(func(k fit.Kin) string { return k.Family }, seal)
		if len(groups) >= 2 {
			return groupOf, groups, "family"
		}
	}
	by(func(k fit.Kin) string { return k.Program }, tuning)
	return groupOf, groups, "program"
}

// checkLeftOut fails if a machine that is to be left out of training is not.
func checkLeftOut(train, test []fit.Example) error {
	trained := map[string]bool{}
	for _, e := range train {
		trained[e.Row.Machine.ID()] = true
	}
	for _, e := range test {
		if id := e.Row.Machine.ID(); trained[id] {
			return fmt.Errorf("the machine to test is not left out: training has rows from %s too", id)
		}
	}
	return nil
}
