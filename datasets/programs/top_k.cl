// The eight highest scores of each row and their columns, by insertion into a private list.
#define K 8

typedef struct {
    float score;
    int column;
} Entry;

__kernel void top_k(__global const float *scores, __global Entry *best, int columns)
{
    int row = get_global_id(0);
    Entry list[K];
    for (int k = 0; k < K; k++)
        list[k] = (Entry){-FLT_MAX, -1};
    for (int column = 0; column < columns; column++) {
        float score = scores[row * columns + column];
        if (score <= list[K - 1].score)
            continue;
        int place = K - 1;
        for (; place > 0 && list[place - 1].score < score; place--)
            list[place] = list[place - 1];
        list[place].score = score;
        list[place].column = column;
    }
    for (int k = 0; k < K; k++)
        best[row * K + k] = list[k];
}
