// The eigenvalues of symmetric 3 by 3 tensors, in descending order, by Jacobi's rotations.
typedef struct {
    float xx, yy, zz, xy, yz, zx;
} Tensor;

// Zeroes the element pq. rp and rq are the other two off the diagonal.
void annul(float *pp, float *qq, float *pq, float *rp, float *rq)
{
    if (fabs(*pq) < 1e-9f)
        return;
    float theta = 0.5f * (*qq - *pp) / *pq;
    float t = copysign(1.0f, theta) / (fabs(theta) + hypot(theta, 1.0f));
    float c = rsqrt(t * t + 1.0f), s = t * c;
    *pp -= t * *pq;
    *qq += t * *pq;
    *pq = 0.0f;
    float old = *rp;
    *rp = c * old - s * *rq;
    *rq = s * old + c * *rq;
}

__kernel void principal_stresses(__global const Tensor *tensors, __global float *stresses)
{
    Tensor t = tensors[get_global_id(0)];
    for (int sweep = 0; sweep < 10 && fabs(t.xy) + fabs(t.yz) + fabs(t.zx) > 1e-6f; sweep++) {
        annul(&t.xx, &t.yy, &t.xy, &t.zx, &t.yz);
        annul(&t.yy, &t.zz, &t.yz, &t.xy, &t.zx);
        annul(&t.zz, &t.xx, &t.zx, &t.yz, &t.xy);
    }
    float high = fmax(t.xx, t.yy), low = fmin(t.xx, t.yy);
    vstore3((float3)(fmax(high, t.zz), clamp(t.zz, low, high), fmin(low, t.zz)), get_global_id(0), stresses);
}
