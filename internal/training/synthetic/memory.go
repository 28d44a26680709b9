package synthetic

import "fmt"

// readInputs leaves in v the mean of everything that the work-item reads.
func (g *generator) readInputs() {
	g.line("real v = (i & 1023) * 0x1p-10f;")
	terms := 1
	for k := range pick(g, 0, 1, 1, 1, 2, 2, 3, 4) {
		read := pick(g, g.readOwn, g.readOwn, g.readOwn, g.readOwn, g.readBytes,
			g.readStencil, g.readStencil, g.readRun, g.readRun, g.readPlanes, g.readGather, g.readSegment, g.readTable)
		terms += read(fmt.Sprintf("in%d", k))
	}
	g.line("v *= 1.0f / %d;", terms)
	g.steps += float64(terms)
}

// Each of the read methods adds numbers from a new input to v, and returns how many.

func (g *generator) input(name, count string, perItem int) {
	g.param("__global const real *", name, "uniform("+count+")")
	g.bytes += float64(perItem) * g.realBytes()
}

func (g *generator) readOwn(name string) int {
	g.input(name, "n", 1)
	g.line("v += %s[i];", name)
	return 1
}

func (g *generator) readBytes(name string) int {
	g.param("__global const uchar *", name, "uniform(n, 0, 256)")
	g.bytes++
	g.line("v += %s[i] * 0x1p-8f;", name)
	return 1
}

func (g *generator) readStencil(name string) int {
	side := pick(g, 2, 3, 3, 5, 7)
	g.input(name, fmt.Sprintf("n + %d", side*g.width), 1)
	if g.chance(0.5) {
		for k := range side {
			g.line("v += %s[i + %d] + %[1]s[i + %[3]d];", name, k, k*g.width+1)
		}
		return 2 * side
	}
	g.scalar(name+"_side", side)
	g.line("for (int r = 0; r < %s_side; r++)", name)
	g.line("\tfor (int c = 0; c < %s_side; c++) v += %[1]s[i + r * %d + c];", name, g.width)
	return side * side
}

// readRun gives each work-item a contiguous run.
func (g *generator) readRun(name string) int {
	length := g.spread(2, 256)
	g.input(name, fmt.Sprintf("%d * n", length), length)
	g.scalar(name+"_length", length)
	g.line("for (int k = 0; k < %s_length; k++) v += %[1]s[i * %[1]s_length + k];", name)
	return length
}

// readPlanes takes one element from each of several arrays stored one after another.
func (g *generator) readPlanes(name string) int {
	planes := g.spread(2, 24)
	g.input(name, fmt.Sprintf("%d * n", planes), planes)
	g.scalar(name+"_planes", planes)
	g.param("int ", name+"_pitch", "n")
	g.line("for (int k = 0; k < %s_planes; k++) v += %[1]s[k * %[1]s_pitch + i];", name)
	return planes
}

func (g *generator) readGather(name string) int {
	links := g.spread(1, 24)
	g.input(name, "n", 1)
	g.param("__global const int *", name+"_links", fmt.Sprintf("csr_columns(n, %d, %d)", links, g.spread(16, 1<<22)))
	g.bytes += 4 * float64(links)
	g.scalar(name+"_count", links)
	g.line("for (int k = 0; k < %s_count; k++) v += %[1]s[%[1]s_links[i * %[1]s_count + k]];", name)
	return links
}

// readSegment walks a row of a sparse matrix, whose ends come from the data.
func (g *generator) readSegment(name string) int {
	mean := g.spread(3, 32)
	g.input(name, "n", 1)
	g.param("__global const int *", name+"_starts", fmt.Sprintf("csr_offsets(n, %d)", mean))
	g.param("__global const int *", name+"_links", fmt.Sprintf("csr_columns(n, %d, %d)", mean, g.spread(16, 1<<22)))
	g.bytes += 4 * float64(mean+1)
	g.steps += float64(mean)
	g.line("real %s_sum = 0.0f;", name)
	g.line("for (int k = %s_starts[i], end = %[1]s_starts[i + 1]; k < end; k++) %[1]s_sum += %[1]s[%[1]s_links[k]];", name)
	g.line("v += %s_sum / (float)max(%[1]s_starts[i + 1] - %[1]s_starts[i], 1);", name)
	return 1
}

// readTable has all work-items read the same table.
func (g *generator) readTable(name string) int {
	length := g.spread(4, 2048)
	g.param(pick(g, "__global const real *", "__constant real *"), name, fmt.Sprintf("uniform(%d)", min(length, 512)))
	g.scalar(name+"_length", length)
	g.line("for (int k = 0; k < %s_length; k++) v += %[1]s[k & 511];", name)
	return length
}

// exchange averages v with other work-items', through local memory.
func (g *generator) exchange() {
	rounds := g.spread(1, 32)
	g.scalar("rounds", rounds)
	g.line("__local real shared[%d];", groupSize)
	g.line("int lid = get_local_id(1) * get_local_size(0) + get_local_id(0);")
	g.line("for (int r = 0; r < rounds; r++) {")
	g.line("\tshared[lid] = v;")
	g.line("\tbarrier(CLK_LOCAL_MEM_FENCE);")
	reads := pick(g, 1, 1, 2, 4, 8)
	for k := range reads {
		g.line("\tv = 0.75f * v + 0.25f * shared[(lid + r + %d) & %d];", k+1, groupSize-1)
	}
	g.line("\tbarrier(CLK_LOCAL_MEM_FENCE);")
	g.line("}")
	g.steps += float64(rounds * (4 + 2*reads))
}

// writeOutputs stores x.
func (g *generator) writeOutputs() {
	output := func(name, contents string, perItem float64) {
		g.param("__global real *", name, contents)
		g.bytes += perItem * g.realBytes()
	}
	switch kind := g.IntN(10); {
	case g.tiled && kind < 5:
		// Each group's tile goes where a transpose would put it.
		output("out", "zeros(n)", 1)
		g.param("int ", "height", fmt.Sprintf("n / %d", g.width))
		g.line("out[(get_group_id(0) * %d + get_local_id(1)) * height + get_group_id(1) * %[1]d + get_local_id(0)] = x;", tileSide)
	case g.planar && kind >= 8:
		// A border stays as it is, which leaves gaps between the rows.
		output("out", "zeros(n)", 1)
		g.line("if (get_global_id(0) >= 1 && get_global_id(0) < %d) out[i] = x;", g.width-1)
	case g.grouped && !g.tiled && kind < 4:
		output("out", fmt.Sprintf("zeros(n / %d)", groupSize), 1.0/groupSize)
		g.line("shared[lid] = x;")
		g.line("barrier(CLK_LOCAL_MEM_FENCE);")
		g.line("if (lid == 0) {")
		g.line("\tfor (int k = 1; k < %d; k++) x += shared[k];", groupSize)
		g.line("\tout[i / %d] = x;", groupSize)
		g.line("}")
	case kind == 4:
		output("out", "zeros(n)", 1)
		g.line("if ((i * 0x9e3779b9u) >> 31) out[i] = x;")
	case kind == 5:
		length := g.spread(2, 16)
		output("out", fmt.Sprintf("zeros(%d * n)", length), float64(length))
		g.line("for (int k = 0; k < %d; k++) out[i * %[1]d + k] = x + (float)k;", length)
	case kind == 6 || kind == 7:
		output("out", "uniform(n)", 1)
		g.line("out[i] = 0.5f * (out[i] + x);")
	default:
		for k := range pick(g, 1, 1, 1, 2, 3) {
			output(fmt.Sprintf("out%d", k), "zeros(n)", 1)
			g.line("out%d[i] = x + %[1]d.0f;", k)
		}
	}
}
