// The score of the best local alignment of each read with one query, with affine
// gaps. A work-item keeps one column of the table in private memory.
#define QUERY 32

typedef struct {
    short match, mismatch, open, extend;
} Scoring;

__kernel void smith_waterman(__global const uchar *reads, __constant uchar *query,
                             __global short *scores, int length, Scoring scoring)
{
    int read = get_global_id(0), count = get_global_size(0);
    short column[QUERY], gap_across[QUERY];
    for (int q = 0; q < QUERY; q++)
        column[q] = gap_across[q] = 0;
    int best = 0;
    for (int r = 0; r < length; r++) {
        uchar base = reads[r * count + read];
        int diagonal = 0, above = 0, gap_down = 0;
        for (int q = 0; q < QUERY; q++) {
            int across = max(gap_across[q] - scoring.extend, column[q] - scoring.open);
            gap_down = max(gap_down - scoring.extend, above - scoring.open);
            int cell = diagonal + (base == query[q] ? scoring.match : scoring.mismatch);
            cell = max(max(cell, 0), max(across, gap_down));
            diagonal = column[q];
            column[q] = above = cell;
            gap_across[q] = across;
            best = max(best, cell);
        }
    }
    scores[read] = best;
}
