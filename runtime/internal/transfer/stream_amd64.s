#include "textflag.h"

#define LINE(at) \
	PREFETCHT0 (at+256)(SI); \
	MOVOU      (at+0)(SI), X0; \
	MOVOU      (at+16)(SI), X1; \
	MOVOU      (at+32)(SI), X2; \
	MOVOU      (at+48)(SI), X3; \
	MOVNTO     X0, (at+0)(DI); \
	MOVNTO     X1, (at+16)(DI); \
	MOVNTO     X2, (at+32)(DI); \
	MOVNTO     X3, (at+48)(DI)

#define TURN(at) \
	LINE(at+0); \
	LINE(at+64); \
	LINE(at+128); \
	LINE(at+192); \
	LINE(at+256); \
	LINE(at+320); \
	LINE(at+384); \
	LINE(at+448)

// func streamLines(to, from *byte, n int)
//
// It takes four pages in step while it can, since the processor's prefetcher
// follows each page apart. A turn is eight lines: a load that closely follows a
// store to the same offset of another page waits for it, which with turns of one
// line makes AMD's processors five times slower.
TEXT ·streamLines(SB), NOSPLIT, $0-24
	MOVQ to+0(FP), DI
	MOVQ from+8(FP), SI
	MOVQ n+16(FP), CX

pages:
	CMPQ CX, $16384
	JLT  lines
	MOVQ $8, AX

step:
	TURN(0)
	TURN(4096)
	TURN(8192)
	TURN(12288)
	ADDQ $512, SI
	ADDQ $512, DI
	DECQ AX
	JNZ  step
	ADDQ $12288, SI
	ADDQ $12288, DI
	SUBQ $16384, CX
	JMP  pages

lines:
	TESTQ CX, CX
	JZ    done
	LINE(0)
	ADDQ  $64, SI
	ADDQ  $64, DI
	SUBQ  $64, CX
	JMP   lines

done:
	SFENCE
	RET
