package synthetic

import "fmt"

// writeOutputs stores v, in one of the patterns that the kernel's range allows.
func (g *generator) writeOutputs() {
	patterns := []func(){
		g.writeOwn, g.writeOwn, g.writeOwn, g.writeOwn, g.update, g.update, g.writeSome,
		g.writeRun, g.writeHalf, g.writeRecord, g.scatter, g.writeImage,
	}
	switch {
	case g.tiled && g.chance(0.4):
		g.writeTransposed()
	case g.grouped && !g.tiled && g.chance(0.4):
		g.writeGroupSum()
	case g.planar && g.chance(0.2):
		g.writeInterior()
	default:
		pick(g, patterns...)()
	}
	if g.chance(0.12) {
		g.count()
	}
}

func (g *generator) output(name, contents string, perItem float64) {
	g.param("__global real *", name, contents)
	g.bytes += perItem * g.realBytes()
}

func (g *generator) writeOwn() {
	for k := range pick(g, 1, 1, 1, 2, 3) {
		g.output(fmt.Sprintf("out%d", k), "zeros(n)", 1)
		g.line("out%d[i] = v + %[1]d.0f;", k)
	}
}

func (g *generator) update() {
	g.output("out", "uniform(n)", 1)
	g.line("out[i] = 0.5f * (out[i] + v);")
}

func (g *generator) writeSome() {
	g.output("out", "zeros(n)", 1)
	g.line("if (seed >> 31) out[i] = v;")
}

func (g *generator) writeRun() {
	length := g.spread(2, 16)
	g.output("out", fmt.Sprintf("zeros(%d * n)", length), float64(length))
	g.line("for (int k = 0; k < %d; k++) out[i * %[1]d + k] = v + (float)k;", length)
}

func (g *generator) writeHalf() {
	g.param("__global half *", "out", "zeros(n)")
	g.bytes += 2
	g.line("vstore_half(%s, i, out);", g.meanOfLanes())
}

// writeRecord fills in some fields of an array of structs.
func (g *generator) writeRecord() {
	fields := g.record("out", "__global ", "zeros(n)")
	for k := range 1 + g.IntN(fields) {
		g.line("out[i].field%d = v + %[1]d.0f;", k)
	}
}

func (g *generator) scatter() {
	g.output("out", "zeros(n)", 1)
	g.param("__global const int *", "places", "permutation(n)")
	g.bytes += 4
	g.line("out[places[i]] = v;")
}

func (g *generator) writeImage() {
	pixel := g.image("__write_only", "out", pick(g, floatImage, rgbaFloatImage))
	g.line("write_imagef(out, %s, (float4)(%s));", pixel, g.meanOfLanes())
}

// writeTransposed puts each group's tile where a transpose would.
func (g *generator) writeTransposed() {
	g.output("out", "zeros(n)", 1)
	g.param("int ", "height", fmt.Sprintf("n / %d", g.width))
	g.line("out[(get_group_id(0) * %d + get_local_id(1)) * height + get_group_id(1) * %[1]d + get_local_id(0)] = v;", tileSide)
}

// writeInterior leaves a border as it is, and so gaps between the rows.
func (g *generator) writeInterior() {
	g.output("out", "zeros(n)", 1)
	g.line("if (get_global_id(0) >= 1 && get_global_id(0) < %d) out[i] = v;", g.width-1)
}

// writeGroupSum adds a group's values, in a tree or by one work-item.
func (g *generator) writeGroupSum() {
	g.output("out", fmt.Sprintf("zeros(n / %d)", groupSize), 1.0/groupSize)
	g.line("__local real sums[%d];", groupSize)
	g.line("sums[lid] = v;")
	if g.chance(0.5) {
		g.line("for (int active = %d; active > 0; active /= 2) {", groupSize/2)
		g.line("\t%s", barrier)
		g.line("\tif (lid < active) sums[lid] += sums[lid + active];")
		g.line("}")
	} else {
		g.line("%s", barrier)
		g.line("if (lid == 0) for (int k = 1; k < %d; k++) sums[0] += sums[k];", groupSize)
	}
	g.line("if (lid == 0) out[i / %d] = sums[0];", groupSize)
}

// count also fills a histogram with atomics. Its bins come from integers, so that devices agree on them.
func (g *generator) count() {
	bits := 1 + g.IntN(16)
	repeats := g.spread(1, 8)
	target := "bins"
	inLocal := g.grouped && bits <= 10
	g.param("__global uint *", "bins", fmt.Sprintf("zeros(%d)", 1<<bits))
	everyBin := fmt.Sprintf("for (int b = lid; b < %d; b += %d)", 1<<bits, groupSize)
	if inLocal {
		target = "counts"
		g.line("__local uint counts[%d];", 1<<bits)
		g.line("%s counts[b] = 0;", everyBin)
		g.line("%s", barrier)
	}
	g.line("for (uint k = 0; k < %d; k++) atomic_inc(&%s[(seed + k) * 0x2c1b3c6du >> %d]);", repeats, target, 32-bits)
	if inLocal {
		g.line("%s", barrier)
		g.line("%s atomic_add(&bins[b], counts[b]);", everyBin)
	}
	g.steps += 200 * float64(repeats)
}
