#include "textflag.h"

#define LINE 64

// func fetch(start, end uintptr)
TEXT ·fetch(SB), NOSPLIT, $0-16
	MOVQ start+0(FP), AX
	MOVQ end+8(FP), BX
	ANDQ $-LINE, AX

next:
	PREFETCHT0 (AX)
	ADDQ       $LINE, AX
	CMPQ       AX, BX
	JCS        next
	RET
