// Runs a finite automaton over each line of a text, and counts its visits to accepting states.
__kernel void dfa_match(__global const uchar *text, __global const int *line_starts,
                        __constant uchar *classes, __global const ushort *transitions,
                        __global int *hits, int class_count, int first_accepting)
{
    int line = get_global_id(0);
    __global const uchar *next = text + line_starts[line], *end = text + line_starts[line + 1];
    int state = 0, count = 0;
    while (next < end) {
        state = transitions[state * class_count + classes[*next++]];
        count += state >= first_accepting;
    }
    hits[line] = count;
}
