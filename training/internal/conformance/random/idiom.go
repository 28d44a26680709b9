package random

import (
	"fmt"
	"strings"
)

// script writes lines in which each of the names, such as IN, stands for the text that follows it.
func (g *generator) script(lines string, names ...string) {
	g.block("", func() {
		for line := range strings.Lines(g.fill(strings.NewReplacer(names...).Replace(lines), 1)) {
			g.linef("%s", strings.TrimSpace(line))
		}
	})
}

// idiom writes one of the patterns that real kernels are made of.
func (g *generator) idiom() {
	t := g.anyType()
	in := func() string { return g.buffer(t, source).name }
	out := func() string { return g.buffer(t, written).name }
	if g.chance(40) {
		g.loopIdiom()
		return
	}
	switch g.IntN(13) {
	case 0: // a halo
		g.script(`int last = $n;
			for (int d = -$X; d <= $s; d++) {
				$W at = (int)slot + d;
				`+pick(g.dice,
			"if (at >= 0 && at < last) sum += IN[at];", "sum += IN[clamp((int)at, 0, last)];",
			"if (at < 0 || at > last) continue;\nsum += IN[at];", "sum += IN[((int)at + 9 * (last + 1)) % (last + 1)];",
			"sum += at < last && at >= 0 ? IN[at] : 0;", "sum += IN[abs((int)at)];")+`
			}`, "IN", in())
	case 1: // a stencil on rows
		g.script(`int width = $t + 2, column = slot % width, row = slot / width;
			if (column > 0 && column < width - 1 && row != 0) {
				OUT[row * width + column] = (ulong)IN[(row - 1) * width + column] + IN[row * width + column + 1] + IN[slot - 1];
			}`, "IN", in(), "OUT", out())
	case 2: // a grid stride
		g.script(`for ($W i = slot; i `+pick(g.dice, "<", "<=")+` $n * $c + $s; i += slots) {
				OUT[i] = IN[i + $s] ^ sum;
			}`, "IN", in(), "OUT", out())
	case 3: // a chunk for each work-item
		g.script(`$W chunk = $t, end = min(($W)(slot * chunk + chunk), ($W)($n * $c));
			for ($W i = slot * chunk; i < end; i++) {
				`+pick(g.dice, "", "", "if ($b) break;\n", "if (i % 3 == 1) continue;\n")+`OUT[i] = sum + i;
			}`, "OUT", out())
	case 4: // planes, or a transpose
		g.script(`for (int plane = 0; plane < $X; plane++) {
				OUT[`+pick(g.dice, "plane * slots + slot", "slot * $X + plane", "plane * (slots + 3) + slot")+`] = IN[slot * $X + plane];
			}`, "IN", in(), "OUT", out())
	case 5, 6: // sparse rows
		g.script(`for ($W j = ROWS[slot]; j < ROWS[slot + 1]; j++) {
				`+pick(g.dice, "sum += (uint)IN[j] * (uint)DENSE[COLUMNS[j]];", "OUT[j] = sum + DENSE[COLUMNS[j]];")+`
			}`, "ROWS", g.indexBuffer(rising), "COLUMNS", g.indexBuffer(smallNumbers), "IN", in(), "DENSE", in(), "OUT", out())
	case 7: // a scatter
		g.script(pick(g.dice, "OUT[WHERE[slot]] = sum + slot;", "if ($b) OUT[WHERE[slot] * 2 + 1] ^= sum;", "OUT[WHERE[slot]] = IN[WHERE[slot + 1]];"),
			"WHERE", g.indexBuffer(permutation), "IN", in(), "OUT", out())
	case 8: // a histogram
		g.script(`for ($W i = slot; i < $n * 2; i += slots) {
				atomic_inc(&BINS[(uchar)IN[i] >> $s]);
			}`, "IN", in(), "BINS", g.buffer(uintType, written).name)
	case 9: // tickets: whoever gets which, the same places are marked
		counter := g.param(Param{Name: g.fresh("counter"), Kind: Buffer, Type: "global uint *", element: uintType, contents: smallNumbers})
		g.script(`if ($b) OUT[atomic_inc(COUNTER)] = 0x5b;`, "COUNTER", counter, "OUT", out())
	case 10: // one buffer, read in one part and written in another
		g.script(pick(g.dice, "OUT[slots + 9 + slot] = OUT[slot + $f] ^ sum;", "OUT[2 * slot] = OUT[2 * $i + 1];",
			"OUT[slot] = OUT[slots + (uint)$i % 50];"), "OUT", out())
	case 11: // a read that seems to reach another's place, but no square has that bit set
		g.script(pick(g.dice, "OUT[slot] = sum + OUT[slot + ((sum * sum) & 2)];", "if ($b) OUT[slot] ^= OUT[(sum * sum) & 2 ? 0 : slot] / 3;"),
			"OUT", out())
	default: // an index that the kernel has itself stored, over one that would mislead
		places := g.param(Param{Name: g.fresh("places"), Kind: Buffer, Type: "global int *", element: intType, contents: smallNumbers})
		g.script(`PLACES[slot] = $i + 40;
			sum += IN[PLACES[slot]];`, "PLACES", places, "IN", in())
	}
}

// cooperate writes a pattern in which a work-group shares local memory.
func (g *generator) cooperate() {
	g.kernel.Barriers = true
	tile := g.fresh("tile")
	if g.chance(50) {
		g.top = append([]string{fmt.Sprintf("  local uint %s[%d];", tile, LocalBytes/4)}, g.top...)
	} else {
		g.param(Param{Name: tile, Kind: Local, Type: "local uint *"})
	}
	const start = `uint lane = (get_local_id(2) * get_local_size(1) + get_local_id(1)) * get_local_size(0) + get_local_id(0);
		$W lanes = get_local_size(0) * get_local_size(1) * get_local_size(2);
		$W group = (get_group_id(2) * get_num_groups(1) + get_group_id(1)) * get_num_groups(0) + get_group_id(0);
		`
	leader := func() string {
		return pick(g.dice, "lane == 0", "!lane", "get_local_id(1) * 64 + get_local_id(0) + get_local_id(2) < 1",
			"get_local_id(0) == get_local_size(0) - 1 && get_local_id(1) + get_local_id(2) == 0")
	}
	shared := func() string { return pick(g.dice, "group * lanes", "get_global_id(0)", "get_global_id(1) * $c", "$t") }
	body := pick(g.dice,
		`TILE[lane] = IN[$i];
		BARRIER
		sum += TILE[lanes - 1 - lane];`,

		`TILE[lane] = IN[group * lanes + lane] + sum;
		for (uint step = 1; step < lanes; step *= 2) {
			BARRIER
			if (lane % (2 * step) == 0 && lane + step < lanes) TILE[lane] += TILE[lane + step];
		}
		if (lane == 0) OUT[group] = TILE[0];`,

		`for (uint i = lane; i < lanes + $X; i += lanes) TILE[i] = IN[group * lanes + i];
		BARRIER
		OUT[group * lanes + lane] = TILE[lane] + TILE[lane + $X];`,

		`for (uint i = lane; i < 8; i += lanes) TILE[i] = 0;
		BARRIER
		atomic_inc(&TILE[IN[$v] & 7]);
		BARRIER
		for (uint i = lane; i < 8; i += lanes) atomic_add(&OUT[i], TILE[i]);`,

		`TILE[lane] = (uint)$i % 90;
		BARRIER
		sum += IN[TILE[(lane + 1) % lanes]];`,

		`if (`+pick(g.dice, "lane == 0", "lane == lanes - 1", "get_local_id(0) == 0 && lane == 0")+`) TILE[1] = `+pick(g.dice, "group * lanes", "get_global_id(0)", "$t")+`;
		BARRIER
		`+pick(g.dice, "", "", "if (lane == 0) TILE[$s & 1] = 7;\nBARRIER\n")+`sum += IN[TILE[1] + lane];`,

		`if (`+leader()+`) TILE[1] = `+shared()+`;
		`+pick(g.dice, "", "BARRIER\nif ("+leader()+" && "+pick(g.dice, "$s & 1", "group % 2", "IN[group] & 1")+") TILE[1] "+pick(g.dice, "=", "+=")+" "+shared()+";\n")+`BARRIER
		`+pick(g.dice, "", "TILE[lane + "+pick(g.dice, "1", "2")+"] = lane;\n", "if (get_local_id(1) + get_local_id(2) == 0) TILE[get_local_id(0) + 2] = 3;\n")+`BARRIER
		sum += IN[TILE[1] + lane];`,

		`for (int k = 0, tile = `+pick(g.dice, "group", "$s", "lane")+`; k < 3; k++, tile += $c) {
			if (`+leader()+pick(g.dice, "", "", " && k != 1", " && (k == 0 || IN[group + k] & 1)")+`) TILE[1] = tile + `+shared()+`;
			BARRIER
			sum += IN[TILE[1] + lane];
			BARRIER
		}
		sum += IN[TILE[1]];`,

		// The read seems to reach the next group's place, but no square has that bit set.
		`OUT[group * lanes + lane] = sum;
		BARRIER
		if ((sum * sum) & 2) sum += OUT[(group + 1) * lanes];
		BARRIER`,

		`if (lane == 0) TILE[0] = $s;
		BARRIER
		`+pick(g.dice, "", "", "if (lane % 2) atomic_inc(&TILE[0]);\nBARRIER\n")+`if (`+pick(g.dice, "1", "$b")+`) OUT[group * (2 * lanes + 9) + atomic_inc(&TILE[0])] = 0x5b;
		BARRIER
		sum += IN[TILE[0]];`,

		`event_t copied = async_work_group_copy(TILE, IN + group * $t, lanes + $s, 0);
		wait_group_events(1, &copied);
		sum += TILE[lane];`,

		`event_t copied = async_work_group_strided_copy(TILE, IN + group, lanes, $t, 0);
		wait_group_events(1, &copied);
		sum += TILE[lane];`,

		`TILE[lane] = sum + lane;
		BARRIER
		event_t copied = async_work_group_copy(OUT + group * (lanes + $s), TILE, lanes - ($t & 1), 0);
		wait_group_events(1, &copied);`,

		`TILE[lane] = sum + lane;
		BARRIER
		event_t copied = async_work_group_strided_copy(OUT + group * lanes * $X, TILE, lanes, $X, 0);
		wait_group_events(1, &copied);`,
	)
	in := g.param(Param{Name: g.fresh("in"), Kind: Buffer, Type: "global const uint *", element: uintType, shareable: true})
	g.script(start+body, "TILE", tile, "BARRIER", "barrier(CLK_LOCAL_MEM_FENCE);", "IN", in, "OUT", g.buffer(uintType, written).name)
}
