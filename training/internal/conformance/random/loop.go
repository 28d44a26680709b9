package random

import "strings"

// loopIdiom writes a loop that changes an index under a condition, sets it anew, looks it
// up or searches for it. The index then places a read, and a write in the work-item's own row.
func (g *generator) loopIdiom() {
	data := func() string { return pick(g.dice, "IN[slot + k] & 1", "(IN[k] ^ slot) & 2", "sum & 4") }
	test := func() string {
		return pick(g.dice, data(), "k < $s", "k != $s", "(slot + k) % 3", "slot + k < $n", "$b", "at < $c", "at != $s")
	}
	use := pick(g.dice, "sum += IN[at + 9];", "OUT[slot * 64 + at + 9] = sum;", "if (at > 0) OUT[slot * 64 + at] = sum;")
	loop := "for (int k = 0; k < " + pick(g.dice, "$s", "$X", "$t") + "; k++) {\n"
	body := pick(g.dice,
		`$W row = (int)(slot % 5) - $s, at = $s;
		`+loop+`if (`+pick(g.dice, "row < $c", "row >= 0 && row < $t + 2", "row != $s", "2 * row + 1 <= $t && slot < $n", "row > 0", test())+`) {
			USE
			row += `+pick(g.dice, "1", "1", "-1", "$t")+`;
			at += `+pick(g.dice, "1", "2", "$t")+`;
		}
		`+pick(g.dice, "", "", "if ("+test()+") at += $t;\n")+`sum += IN[at];
		}`,

		`int at = $s;
		`+loop+pick(g.dice, "", "USE\n")+`if (`+test()+`) at = `+pick(g.dice, "k", "2 * k + $s", "(at + 3) % 7", "IN[k] & 7", "$c")+`;
		`+pick(g.dice, "", "if ("+test()+") break;\n")+`}
		USE`,

		`int at = $s & 1, was = 0;
		`+loop+`was = at;
		`+pick(g.dice, "at = "+test()+" ? 1 : 0;", "at = at && "+test()+";", "at |= ("+test()+") != 0;", "if ("+test()+") at = 0;", "at = !at;")+`
		`+pick(g.dice, "", "if (k == $s) break;\n")+`}
		at += 2 * was;
		USE`,

		`int at = $s, other = $c, third = slot % 3;
		`+loop+`USE
		int old = at;
		at = other;
		`+pick(g.dice, "other = old;", "other = third;\nthird = old;", "other = 9 - other;", "")+`
		}
		USE`,

		`int table[4] = {$s, slot % 7, $t, $c};
		`+pick(g.dice, "", "for (int k = $s; k < 4; k++) table[k] = "+pick(g.dice, "k * $t", "IN[k] & 3", "table[3 - k] + 1")+";\n")+`
		for (int k = $s & 1; k < `+pick(g.dice, "4", "3", "$t")+`; k++) {
			int at = table[`+pick(g.dice, "k & 3", "(k + 1) % 4", "(k + $s) & 3")+`] + k;
			if (`+pick(g.dice, "1", test())+`) USE
		}`,

		`$W at = $s, hi = `+pick(g.dice, "$c", "$t + 9", "slot % 20")+`;
		for (int k = 0; k < 9 && `+pick(g.dice, "at < hi", "at + 1 < hi", "at <= hi")+`; k++) {
			$W m = `+pick(g.dice, "(at + hi) / 2", "(at + hi + 1) >> 1", "at + (hi - at) / 2")+`;
			if (`+data()+`) at = `+pick(g.dice, "m", "m + 1")+`; else hi = `+pick(g.dice, "m", "m - 1")+`;
		}
		`+pick(g.dice, "", "at = hi;\n")+`USE`,

		`int at = $s, m = `+pick(g.dice, "$t", "-3", "$c")+`;
		$W j = `+pick(g.dice, "$s", "slot % 5", "$s - 4")+`;
		`+loop+`if (`+pick(g.dice, "j % $c == $s", "(j - 2) % 3 == 0", "((j + slot) & 3) == $s", "m && j % m == 0", "(uchar)j % 3 == 1", "2 * j % 4 == 0")+`) {
			USE
			at += `+pick(g.dice, "1", "$t")+`;
		}
		j += `+pick(g.dice, "1", "1", "-1", "2")+`;
		}
		USE`,

		`$W at = slot % 7;
		`+pick(g.dice, "do {\nUSE\nat += $c;\n} while (at < $t + 9);", "for (;;) {\nUSE\nif (at >= $t + 9) break;\nat += $c;\nUSE\n}")+`
		USE`,

		`int at = $s, found = 0;
		`+loop+`for (int j = 0; j < `+pick(g.dice, "1", "2", "$s")+`; j++) {
			if (`+pick(g.dice, data(), test(), "IN[slot + j + k] & 2")+`) {
				found = 1;
				at = `+pick(g.dice, "3 * k + j", "k - j", "at + j")+`;
				`+pick(g.dice, "", "", "break;")+`
			}
		}
		`+pick(g.dice, "", "if (found) break;\n", "if (at > $c) break;\n")+`}
		if (`+pick(g.dice, "found", "!found", "1")+`) USE`,

		`$W at = `+pick(g.dice, "$s", "IN[slot] & 7", "slot % 9", "-1")+`, end = `+pick(g.dice, "$c", "$t")+`;
		`+loop+`USE
		`+pick(g.dice, "if (++at == end) at = 0;", "at = at + 1 >= end ? 0 : at + 1;", "if (at-- == 0) at = end;", "at = min((int)at + 2, (int)end);",
			"at = max((int)at - 1, $s - 2);", "if ("+data()+") { if (at < end) at++; } else if (at > 0) at--;",
			"if (at > 0) at--;\nfor (int j = 0; j < 3; j++) if (IN[j + k] & 1 && at < end) at++;", "if (at <= 0) break;\nat = (at - 1) / 2;")+`
		}
		USE`,

		`$W at = $s & 1;
		for (int k = 0; k < `+pick(g.dice, "3", "4", "$s")+`; k++) {
			`+pick(g.dice, "at = 2 * at + (("+data()+") != 0);", "if ("+data()+") at |= 1 << k;", "at = at << 1 | (IN[slot + k] & 1);", "at ^= IN[slot + k] & 5;")+`
		}
		USE`,

		`int at = $s, lo = $s - 1, hi = `+pick(g.dice, "$c", "$t + 9", "slot % 20")+`;
		for (int k = 0; k < 7`+pick(g.dice, "", " && lo <= hi", " && lo < hi")+`; k++) {
			int m = `+pick(g.dice, "(lo + hi) / 2", "(lo + hi) >> 1")+`;
			`+pick(g.dice, "", "at = m;\n", "if (IN[m + 9] % 5 == 0) { at = m; break; }\n")+`if (`+data()+`) {
				lo = `+pick(g.dice, "m", "m + 1")+`;
				`+pick(g.dice, "", "at = lo;", "at = m;")+`
			} else hi = `+pick(g.dice, "m", "m - 1")+`;
		}
		`+pick(g.dice, "", "at = lo;\n")+`USE`,

		loop+`$W at = k + `+pick(g.dice, "0", "$s", "slot % 3")+`;
		while (at `+pick(g.dice, "> 0", ">= 2", "> $s")+` && IN[slot + at] & 3) at -= `+pick(g.dice, "1", "1", "2")+`;
		USE
		}`,

		`const float table[4] = {-1, 2.5f, 0, $c};
		for (int k = 0; k < 3; k++) {
			float v = (int)(IN[slot + k] % 99) * 0.5f - 9;
			int at = `+pick(g.dice, "(int)clamp(v, 0.0f, 7.0f)", "convert_int_rtp(fmin(fmax(v, -1.5f), $t - 1.0f))", "(int)floor(clamp(v, -2.0f, 3.5f) + 0.5f)",
			"(int)table[k]", "(int)($s - table[k + (v > 0)])", "(int)fmax(v, 1.0f)", "(int)(v > 0 ? 2.5f : (float)k)")+`;
			USE
		}`,

		`$W row = slot % $c + $s - 2;
		`+loop+`int at = `+pick(g.dice, "row * (row + 1) / 2", "(9 - row) * row / 2", "(row - 3) * (2 * row - 5)")+` + k;
		USE
		}`,

		`int at, k = $s, set = `+pick(g.dice, data(), "slot < $n")+`;
		if (set) at = slot % 9 + $t;
		if (set) USE`,
	)
	g.script(strings.ReplaceAll(body, "USE", use), "IN", g.buffer(uintType, source).name, "OUT", g.buffer(uintType, written).name)
}
