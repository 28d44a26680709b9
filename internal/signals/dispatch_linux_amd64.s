#include "go_asm.h"
#include "textflag.h"

#define SYS_rt_sigaction 13
#define SYS_getpid 39
#define SYS_kill 62
#define SIGFPE 8

// Offsets in siginfo_t and ucontext_t.
#define si_code 8
#define uc_sigmask 296

// void dispatch(int signal, siginfo_t *info, ucontext_t *context)
TEXT ·dispatch(SB), NOSPLIT|NOFRAME, $0-0
	// A code above 0 is a fault, and any other a signal that was sent.
	MOVL si_code(SI), R8
	CMPL R8, $0
	JLE  host
	MOVQ $const_driverMask, AX
	CMPQ AX, uc_sigmask(DX)
	JNE  host
	MOVQ ·driverHandler(SB), AX
	JMP  AX

host:
	LEAQ  ·hostAction(SB), R9
	MOVQ  action_handler(R9), AX
	CMPQ  AX, $const_ignored
	JHI   handler
	JNE   handover
	CMPL  R8, $0
	JGT   handover
	RET

handler:
	BTQ $31, action_flags(R9) // SA_RESETHAND
	JCS handover
	JMP AX

	// Only the kernel can carry out the default action, or reset a handler. So the host's
	// action is installed, and the fault repeats or the signal is sent again.
handover:
	MOVQ $SIGFPE, DI
	MOVQ R9, SI
	XORL DX, DX
	MOVQ $const_maskBytes, R10
	MOVQ $SYS_rt_sigaction, AX
	SYSCALL
	CMPL R8, $0
	JGT  done
	MOVQ $SYS_getpid, AX
	SYSCALL
	MOVQ AX, DI
	MOVQ $SIGFPE, SI
	MOVQ $SYS_kill, AX
	SYSCALL

done:
	RET

// func dispatchAddress() uintptr
TEXT ·dispatchAddress(SB), NOSPLIT, $0-8
	LEAQ ·dispatch(SB), AX
	MOVQ AX, ret+0(FP)
	RET
