//go:build !purego

#include "go_asm.h"
#include "textflag.h"

// In a loop over integers, AX counts them and CX is their number.

// counting is the bytes from 0 to 63.
DATA counting<>+0(SB)/8, $0x0706050403020100
DATA counting<>+8(SB)/8, $0x0f0e0d0c0b0a0908
DATA counting<>+16(SB)/8, $0x1716151413121110
DATA counting<>+24(SB)/8, $0x1f1e1d1c1b1a1918
DATA counting<>+32(SB)/8, $0x2726252423222120
DATA counting<>+40(SB)/8, $0x2f2e2d2c2b2a2928
DATA counting<>+48(SB)/8, $0x3736353433323130
DATA counting<>+56(SB)/8, $0x3f3e3d3c3b3a3938
GLOBL counting<>(SB), RODATA|NOPTR, $64

// AHEAD is how many bytes a loop over a table's values fetches in advance. The processor would stop at each page.
#define AHEAD 2048

// NEXT ends the body of a loop over whole registers.
#define NEXT(loop) \
	ADDQ $8, AX; \
	CMPQ AX, CX; \
	JB   loop

// BY_WIDTH jumps by the width in bytes that is in DX.
#define BY_WIDTH(one, two, four, eight) \
	CMPQ DX, $2; \
	JB   one;    \
	JE   two;    \
	CMPQ DX, $4; \
	JE   four;   \
	JMP  eight

// KEEP is the loop of keepVectors for one width. K1 marks the values that have passed so far.
// Members that fit in two registers are looked up there, since a gather takes several times as long.
#define KEEP(load, width, loop, gather, test, nulls, store) \
loop:                                \
	PREFETCHT0 AHEAD(SI)(AX*width);  \
	load       (SI)(AX*width), Z0;   \
	VPADDQ     Z10, Z0, Z0;          \
	VPCMPUQ    $2, Z11, Z0, K1;      \
	TESTQ      R8, R8;               \
	JZ         nulls;                \
	VPSRLQ     $6, Z0, Z1;           \
	CMPQ       R10, $1024;           \
	JAE        gather;               \
	VPERMI2Q   Z15, Z14, Z1;         \
	JMP        test;                 \
gather:                              \
	KMOVB      K1, K2;               \
	VPXORQ     Z2, Z2, Z2;           \
	VPGATHERQQ (R8)(Z1*8), K2, Z2;   \
	VMOVDQA64  Z2, Z1;               \
test:                                \
	VPRORVQ    Z0, Z1, Z1;           \
	VPTESTMQ   Z9, Z1, K1, K1;       \
nulls:                               \
	TESTQ      R9, R9;               \
	JZ         store;                \
	PREFETCHT0 AHEAD(R9)(AX*1);      \
	VMOVQ      (R9)(AX*1), X3;       \
	VPTESTNMB  X3, X3, K1, K1;       \
store:                               \
	VPCOMPRESSD Y12, K1, Y0;         \
	VMOVDQU    Y0, (DI)(BX*4);       \
	KMOVB      K1, DX;               \
	POPCNTL    DX, DX;               \
	ADDQ       DX, BX;               \
	VPADDD     Y13, Y12, Y12;        \
	NEXT(loop);                      \
	JMP        done

TEXT ·keepVectors(SB), NOSPLIT, $0-72
	MOVQ         kept+0(FP), DI
	MOVQ         values+8(FP), SI
	MOVQ         offset+32(FP), DX
	VPBROADCASTQ DX, Z10
	MOVQ         span+40(FP), R10
	VPBROADCASTQ R10, Z11
	MOVQ         members+48(FP), R8
	MOVQ         nulls+56(FP), R9
	VPMOVZXBD    counting<>(SB), Y12 // the positions of the values
	MOVL         $8, DX
	VPBROADCASTD DX, Y13
	MOVL         $1, DX
	VPBROADCASTQ DX, Z9
	TESTQ        R8, R8
	JZ           begin
	CMPQ         R10, $1024
	JAE          begin

	// Load no more words of the members than there are.
	MOVQ        R10, CX
	SHRQ        $6, CX
	MOVL        $2, DX
	SHLL        CX, DX
	DECL        DX
	KMOVW       DX, K1
	VMOVDQU64.Z (R8), K1, Z14
	KSHIFTRW    $8, K1, K1
	VMOVDQU64.Z 64(R8), K1, Z15

begin:
	XORL AX, AX
	XORL BX, BX
	MOVQ n+24(FP), CX
	MOVQ width+16(FP), DX
	BY_WIDTH(loop1, loop2, loop4, loop8)
	KEEP(VPMOVZXBQ, 1, loop1, gather1, test1, nulls1, store1)
	KEEP(VPMOVZXWQ, 2, loop2, gather2, test2, nulls2, store2)
	KEEP(VPMOVZXDQ, 4, loop4, gather4, test4, nulls4, store4)
	KEEP(VMOVDQU64, 8, loop8, gather8, test8, nulls8, store8)

done:
	MOVQ BX, ret+64(FP)
	VZEROUPPER
	RET

#define WIDEN(load, width, loop, narrow) \
loop:                             \
	PREFETCHT0 AHEAD(SI)(AX*width); \
	load      (SI)(AX*width), Z0; \
	VPADDQ    Z1, Z0, Z0;         \
	CMPQ      BX, $8;             \
	JNE       narrow;             \
	VMOVDQU64 Z0, (DI)(AX*8);     \
	NEXT(loop);                   \
	JMP       done;               \
narrow:                           \
	VPMOVQD   Z0, (DI)(AX*4);     \
	NEXT(loop);                   \
	JMP       done

TEXT ·widenVectors(SB), NOSPLIT, $0-48
	MOVQ         out+0(FP), DI
	MOVQ         outWidth+8(FP), BX
	MOVQ         in+16(FP), SI
	MOVQ         width+24(FP), DX
	MOVQ         n+32(FP), CX
	MOVQ         base+40(FP), AX
	VPBROADCASTQ AX, Z1
	XORL         AX, AX
	BY_WIDTH(loop1, loop2, loop4, loop8)
	WIDEN(VPMOVZXBQ, 1, loop1, narrow1)
	WIDEN(VPMOVZXWQ, 2, loop2, narrow2)
	WIDEN(VPMOVZXDQ, 4, loop4, narrow4)
	WIDEN(VMOVDQU64, 8, loop8, narrow8)

done:
	VZEROUPPER
	RET

TEXT ·boundsVectors(SB), NOSPLIT, $0-32
	MOVQ      values+0(FP), SI
	MOVQ      n+8(FP), CX
	XORL      AX, AX
	VMOVDQU64 (SI), Z1
	VMOVDQA64 Z1, Z2

loop:
	VMOVDQU64 (SI)(AX*8), Z0
	VPMINSQ   Z0, Z1, Z1
	VPMAXSQ   Z0, Z2, Z2
	NEXT(loop)
	MOVQ      lows+16(FP), DI
	VMOVDQU64 Z1, (DI)
	MOVQ      highs+24(FP), DI
	VMOVDQU64 Z2, (DI)
	VZEROUPPER
	RET

// An operation finds its operands in Z0 and Z1, and leaves its result in Z0.
#define OPERANDS(op, loop, other) \
	CMPQ      DX, $op;        \
	JNE       other;          \
loop:                         \
	VMOVDQU64 (SI)(AX*8), Z0; \
	VMOVDQU64 (BX)(AX*8), Z1

#define RESULT(loop, other) \
	VMOVDQU64 Z0, (DI)(AX*8); \
	NEXT(loop);               \
other:

#define COMPARE(predicate) \
	VPCMPQ      $predicate, Z1, Z0, K1; \
	VMOVDQA64.Z Z2, K1, Z0

TEXT ·applyVectors(SB), NOSPLIT, $0-40
	MOVQ         op+0(FP), DX
	MOVQ         out+8(FP), DI
	MOVQ         a+16(FP), SI
	MOVQ         b+24(FP), BX
	MOVQ         n+32(FP), CX
	MOVL         $1, AX
	VPBROADCASTQ AX, Z2
	MOVQ         $const_mixFirst, AX
	VPBROADCASTQ AX, Z3
	MOVQ         $const_mixSecond, AX
	VPBROADCASTQ AX, Z4
	XORL         AX, AX

	OPERANDS(const_Add, add, notAdd)
	VPADDQ Z1, Z0, Z0
	RESULT(add, notAdd)

	OPERANDS(const_Sub, sub, notSub)
	VPSUBQ Z1, Z0, Z0
	RESULT(sub, notSub)

	OPERANDS(const_Mul, mul, notMul)
	VPMULLQ Z1, Z0, Z0
	RESULT(mul, notMul)

	OPERANDS(const_Equal, equal, notEqual)
	COMPARE(0)
	RESULT(equal, notEqual)

	OPERANDS(const_NotEqual, differ, notDiffer)
	COMPARE(4)
	RESULT(differ, notDiffer)

	OPERANDS(const_Less, less, notLess)
	COMPARE(1)
	RESULT(less, notLess)

	OPERANDS(const_AtMost, atMost, notAtMost)
	COMPARE(2)
	RESULT(atMost, notAtMost)

	OPERANDS(const_And, and, notAnd)
	VPANDQ Z1, Z0, Z0
	RESULT(and, notAnd)

	OPERANDS(const_Or, or, notOr)
	VPORQ Z1, Z0, Z0
	RESULT(or, notOr)

	OPERANDS(const_Mix, mix, notMix)
	VPXORQ  Z1, Z0, Z0
	VPMULLQ Z3, Z0, Z0
	VPSRLQ  $32, Z0, Z1
	VPXORQ  Z1, Z0, Z0
	VPMULLQ Z4, Z0, Z0
	RESULT(mix, notMix)

	VZEROUPPER
	RET

TEXT ·blendVectors(SB), NOSPLIT, $0-40
	MOVQ out+0(FP), DI
	MOVQ when+8(FP), SI
	MOVQ values+16(FP), BX
	MOVQ n+32(FP), CX
	XORL AX, AX
	CMPQ width+24(FP), $1
	JE   bytes

words:
	VMOVDQU64 (SI)(AX*8), Z0
	VPTESTMQ  Z0, Z0, K1
	VMOVDQU64 (DI)(AX*8), Z1
	VMOVDQU64 (BX)(AX*8), K1, Z1
	VMOVDQU64 Z1, (DI)(AX*8)
	NEXT(words)
	VZEROUPPER
	RET

bytes:
	VMOVDQU64 (SI)(AX*8), Z0
	VPTESTMQ  Z0, Z0, K1
	VMOVQ     (DI)(AX*1), X1
	VMOVQ     (BX)(AX*1), X2
	VMOVDQU8  X2, K1, X1
	VMOVQ     X1, (DI)(AX*1)
	NEXT(bytes)
	VZEROUPPER
	RET

#define GROUP_BEGIN(id, sum, count) \
	VPBROADCASTD DX, id;          \
	INCL         DX;              \
	VPXORQ       sum, sum, sum;   \
	VPXORQ       count, count, count

#define GROUP_ADD(id, sum, count) \
	VPCMPEQD id, Y0, K1;       \
	VPADDQ   Z1, sum, K1, sum; \
	VPADDQ   Z2, count, K1, count

#define GROUP_END(at, sum, count) \
	VMOVDQU64 sum, at(SI); \
	VMOVDQU64 count, at(DI)

TEXT ·totalsVectors(SB), NOSPLIT, $0-48
	MOVQ         ids+0(FP), SI
	MOVQ         values+8(FP), BX
	MOVQ         n+16(FP), CX
	MOVQ         first+24(FP), DX
	MOVL         $1, AX
	VPBROADCASTQ AX, Z2
	XORL         AX, AX
	GROUP_BEGIN(Y3, Z4, Z5)
	GROUP_BEGIN(Y6, Z7, Z8)
	GROUP_BEGIN(Y9, Z10, Z11)
	GROUP_BEGIN(Y12, Z13, Z14)

loop:
	VMOVDQU   (SI)(AX*4), Y0
	VMOVDQU64 (BX)(AX*8), Z1
	GROUP_ADD(Y3, Z4, Z5)
	GROUP_ADD(Y6, Z7, Z8)
	GROUP_ADD(Y9, Z10, Z11)
	GROUP_ADD(Y12, Z13, Z14)
	NEXT(loop)
	MOVQ      sums+32(FP), SI
	MOVQ      counts+40(FP), DI
	GROUP_END(0, Z4, Z5)
	GROUP_END(64, Z7, Z8)
	GROUP_END(128, Z10, Z11)
	GROUP_END(192, Z13, Z14)
	VZEROUPPER
	RET

// probeVectors branches on the data only where a bucket is full. It fetches the bucket of a later
// hash while it works on this one, so that the cache misses overlap.
TEXT ·probeVectors(SB), NOSPLIT, $8-80
	MOVQ         slots+0(FP), DI
	MOVQ         mask+8(FP), R8
	MOVQ         shift+16(FP), R9
	MOVQ         hashes+24(FP), SI
	MOVQ         n+32(FP), CX
	MOVQ         ids+40(FP), R10
	MOVQ         fresh+48(FP), R11 // moves on past each new one
	MOVQ         next+64(FP), R12
	INCQ         R12               // the next number, as a slot holds it
	MOVQ         R8, AX
	NOTQ         AX
	VPBROADCASTQ AX, Z3
	XORL         AX, AX

loop:
	LEAQ       32(AX), DX
	CMPQ       DX, CX
	CMOVQCC    AX, DX
	SHRXQ      R9, (SI)(DX*8), DX
	PREFETCHT0 (DI)(DX*8)

	VPBROADCASTQ (SI)(AX*8), Z0
	SHRXQ        R9, (SI)(AX*8), BX
	ANDQ         $-8, BX

bucket:
	VMOVDQU64 (DI)(BX*8), Z1
	VPXORQ    Z1, Z0, Z2
	VPTESTNMQ Z3, Z2, K1     // the slots that agree
	VPTESTNMQ Z1, Z1, K2     // and the free ones, which come last
	KORB      K1, K2, K1
	KMOVB     K1, DX
	TZCNTL    DX, DX
	JCS       full
	ADDQ      DX, BX
	MOVQ      (DI)(BX*8), DX
	CMPQ      insert+56(FP), $0
	JE        answer

	// A slot that is in use is not written, or the next load of its bucket would wait for that.
	ANDNQ   (SI)(AX*8), R8, R13
	ORQ     R12, R13
	LEAQ    (DI)(BX*8), BX
	MOVL    AX, (R11)
	TESTQ   DX, DX
	CMOVQNE SP, BX
	CMOVQEQ R13, DX
	MOVQ    R13, (BX)
	MOVL    $0, R13
	SETEQ   R13
	ADDQ    R13, R12
	LEAQ    (R11)(R13*4), R11

answer:
	ANDQ R8, DX
	DECL DX
	MOVL DX, (R10)(AX*4)
	INCQ AX
	CMPQ AX, CX
	JB   loop
	SUBQ fresh+48(FP), R11
	SHRQ $2, R11
	MOVQ R11, ret+72(FP)
	VZEROUPPER
	RET

full:
	ADDQ $8, BX
	ANDQ R8, BX
	JMP  bucket

// FIRST marks in K1 the first DX bytes of a register, or all. A load under it reads no others.
#define FIRST \
	MOVL    $64, R11;      \
	CMPQ    DX, R11;       \
	CMOVQLT DX, R11;       \
	BZHIQ   R11, R12, R11; \
	KMOVQ   R11, K1

// TEXT_BEGIN puts text AX at BX, with its length in DX, and fetches what follows it: mostly the next texts.
#define TEXT_BEGIN \
	MOVQ       (SI), BX;   \
	MOVQ       8(SI), DX;  \
	ADDQ       $16, SI;    \
	KXORQ      K2, K2, K2; \
	PREFETCHT0 AHEAD(BX);  \
	PREFETCHT0 (AHEAD+64)(BX)

// TEXT_END goes on in the text, or else answers whether K2 has a mark.
#define TEXT_END(part, answer, text) \
	ADDQ     $64, BX;        \
	SUBQ     $64, DX;        \
	JG       part;           \
answer:                      \
	XORL     DX, DX;         \
	KORTESTQ K2, K2;         \
	SETNE    DX;             \
	MOVQ     DX, (DI)(AX*8); \
	INCQ     AX;             \
	CMPQ     AX, CX;         \
	JB       text

TEXT ·mayContainVectors(SB), NOSPLIT, $0-40
	MOVQ         out+0(FP), DI
	MOVQ         texts+8(FP), SI
	MOVQ         n+16(FP), CX
	MOVQ         needle+24(FP), BX
	MOVQ         length+32(FP), R8
	MOVQ         R8, R9
	DECQ         R8                // where the needle's last byte is
	SHRQ         $1, R9            // and its middle one
	VPBROADCASTB (BX), Z1
	VPBROADCASTB (BX)(R9*1), Z2
	VPBROADCASTB (BX)(R8*1), Z3
	MOVQ         $-1, R12
	XORL         AX, AX

text:
	TEXT_BEGIN
	SUBQ R8, DX // the places where the needle could start
	JLE  answer

part:
	FIRST
	VMOVDQU8.Z (BX), K1, Z4
	VMOVDQU8.Z (BX)(R9*1), K1, Z5
	VMOVDQU8.Z (BX)(R8*1), K1, Z6
	VPCMPEQB   Z4, Z1, K1, K1
	VPCMPEQB   Z5, Z2, K1, K1
	VPCMPEQB   Z6, Z3, K1, K1
	KORQ       K1, K2, K2
	TEXT_END(part, answer, text)
	VZEROUPPER
	RET

TEXT ·wideVectors(SB), NOSPLIT, $0-24
	MOVQ out+0(FP), DI
	MOVQ texts+8(FP), SI
	MOVQ n+16(FP), CX
	MOVQ $-1, R12
	XORL AX, AX

text:
	TEXT_BEGIN
	TESTQ DX, DX
	JZ    answer

part:
	FIRST
	VMOVDQU8.Z (BX), K1, Z0
	VPMOVB2M   Z0, K1
	KORQ       K1, K2, K2
	TEXT_END(part, answer, text)
	VZEROUPPER
	RET

TEXT ·findVectors(SB), NOSPLIT, $0-40
	MOVQ         out+0(FP), DI
	MOVQ         text+8(FP), BX
	MOVQ         n+16(FP), DX
	MOVQ         sought+24(FP), SI
	VPBROADCASTB (SI), Z1
	VPBROADCASTB 1(SI), Z2
	VPBROADCASTB 2(SI), Z3
	VPBROADCASTB 3(SI), Z4
	VMOVDQU8     counting<>(SB), Z5
	VPXORD       Z6, Z6, Z6        // where the part starts
	MOVL         $64, AX
	VPBROADCASTD AX, Z7
	MOVQ         $-1, R12
	XORL         AX, AX

part:
	FIRST
	VMOVDQU8.Z    (BX), K1, Z0
	VPCMPEQB      Z0, Z1, K1, K2
	VPCMPEQB      Z0, Z2, K1, K3
	VPCMPEQB      Z0, Z3, K1, K4
	VPCMPEQB      Z0, Z4, K1, K5
	KORQ          K2, K3, K2
	KORQ          K4, K5, K4
	KORQ          K2, K4, K2
	VPCOMPRESSB.Z Z5, K2, Z0
	KMOVQ         K2, CX
	POPCNTQ       CX, CX
	LEAQ          (DI)(AX*4), SI
	ADDQ          CX, AX

sixteen:
	VPMOVZXBD X0, Z8
	VPADDD    Z6, Z8, Z8
	VMOVDQU32 Z8, (SI)
	ADDQ      $64, SI
	VALIGND   $4, Z0, Z0, Z0
	SUBQ      $16, CX
	JG        sixteen
	VPADDD    Z7, Z6, Z6
	ADDQ      $64, BX
	SUBQ      $64, DX
	JG        part
	MOVQ      AX, ret+32(FP)
	VZEROUPPER
	RET

// digitsVectors packs the digits of a text at the end of a register, and adds up neighbours three times over.
TEXT ·digitsVectors(SB), NOSPLIT, $0-24
	MOVQ         out+0(FP), DI
	MOVQ         texts+8(FP), SI
	MOVQ         n+16(FP), CX
	MOVL         $'0', AX
	VPBROADCASTB AX, Y1
	MOVL         $9, AX
	VPBROADCASTB AX, Y2
	MOVL         $(1<<8+10), AX
	VPBROADCASTW AX, Y3
	MOVL         $(1<<16+100), AX
	VPBROADCASTD AX, Y4
	MOVL         $(1<<16+10000), AX
	VPBROADCASTD AX, Y5
	MOVQ         $-1, R12
	MOVQ         $0xffffffff00000000, R13
	XORL         R10, R10

text:
	MOVQ    (SI), BX
	MOVQ    8(SI), DX
	CMPQ    DX, $const_MaxDigits
	CMOVQHI R10, DX
	BZHIQ   DX, R12, R8
	KMOVD   R8, K1

	VMOVDQU8.Z    (BX), K1, Y0
	VPSUBB        Y1, Y0, Y0
	VPCMPUB       $2, Y2, Y0, K1, K2
	VPCOMPRESSB.Z Y0, K2, Y0
	KMOVD         K2, R9
	POPCNTL       R9, AX
	SHRXQ         AX, R13, AX
	KMOVD         AX, K2
	VPEXPANDB.Z   Y0, K2, Y0
	VPMADDUBSW    Y3, Y0, Y0
	VPMADDWD      Y4, Y0, Y0
	VPMOVDW       Y0, X0
	VPMADDWD      X5, X0, X0
	VMOVDQU       X0, Digits_Groups(DI)

	XORL    R8, R9
	TESTQ   DX, DX
	CMOVLEQ R12, R9
	MOVL    R9, Digits_Others(DI)
	ADDQ    $16, SI
	ADDQ    $Digits__size, DI
	DECQ    CX
	JNZ     text
	VZEROUPPER
	RET
