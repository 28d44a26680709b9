// The pointwise half of an LSTM's step. A row has the four gates' sums one after another.
float sigmoid(float x) { return 1.0f / (1.0f + exp(-x)); }

__kernel void lstm_cell(__global const float *sums, __global const float *bias, __global const float *cell,
                        __global float *next_cell, __global float *hidden, int units)
{
    int i = get_global_id(0);
    int unit = i % units;
    __global const float *own = sums + i / units * 4 * units + unit;
    float admit = sigmoid(own[0] + bias[unit]);
    float keep = sigmoid(own[units] + bias[units + unit]);
    float candidate = tanh(own[2 * units] + bias[2 * units + unit]);
    float show = sigmoid(own[3 * units] + bias[3 * units + unit]);
    float state = keep * cell[i] + admit * candidate;
    next_cell[i] = state;
    hidden[i] = show * tanh(state);
}
