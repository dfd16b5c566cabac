package compress

import "errors"

var errLZO = errors.New("the LZO block is malformed, or longer than it claims")

// UnpackLZO is the [Unpacker] of LZO1X blocks, which have no framing.
func UnpackLZO(dst, src []byte) (int, error) {
	z := lzo{dst: dst, src: src}
	for len(z.src) > 0 && !z.failed {
		z.block()
	}
	if z.failed {
		return 0, errLZO
	}
	return z.size, nil
}

// lzo runs a block's instructions. Each copies earlier output, input, or first one and then the other.
type lzo struct {
	dst, src []byte
	size     int // of the output so far
	failed   bool
}

func (z *lzo) block() {
	const farthest = 16 << 10 // of near matches; as a far one, it ends the block
	literals := 0             // of the last instruction, which give the small codes their meaning
	if z.src[0] > 17 {
		literals = z.next() - 17
		z.copyInput(literals)
	}
	for !z.failed {
		code := z.next()
		var length, distance int
		last := code // its lowest two bits count the literals after a match
		switch {
		case code >= 64:
			length, distance = code>>5+1, z.next()<<3+code>>2&7+1
		case code >= 32:
			length = 2 + z.length(code, 31)
			last = z.next()
			distance = z.next()<<6 + last>>2 + 1
		case code >= 16:
			length = 2 + z.length(code, 7)
			last = z.next()
			distance = farthest + code&8<<11 + z.next()<<6 + last>>2
			if distance == farthest {
				return
			}
		case literals == 0:
			literals = 3 + z.length(code, 15)
			z.copyInput(literals)
			continue
		case literals < 4:
			length, distance = 2, z.next()<<2+code>>2+1
		default:
			length, distance = 3, z.next()<<2+code>>2+2049
		}
		z.copyOutput(length, distance)
		literals = last & 3
		z.copyInput(literals)
	}
}

func (z *lzo) next() int {
	if len(z.src) == 0 {
		z.failed = true
		return 1
	}
	b := z.src[0]
	z.src = z.src[1:]
	return int(b)
}

// length returns the bits of a code under a mask. If they are zero, the length goes on in the next bytes.
func (z *lzo) length(code, mask int) int {
	if code&mask != 0 {
		return code & mask
	}
	for length := mask; length <= len(z.dst); length += 255 {
		if b := z.next(); b != 0 {
			return length + b
		}
	}
	z.failed = true
	return 0
}

func (z *lzo) copyInput(n int) {
	if n > len(z.src) || n > len(z.dst)-z.size {
		z.failed = true
		return
	}
	z.size += copy(z.dst[z.size:], z.src[:n])
	z.src = z.src[n:]
}

func (z *lzo) copyOutput(n, distance int) {
	if distance > z.size || n > len(z.dst)-z.size {
		z.failed = true
		return
	}
	from, end := z.size-distance, z.size+n
	for z.size < end { // a match may overlap its own output
		z.size += copy(z.dst[z.size:end], z.dst[from:z.size])
	}
}
