namespace Tightwire
{
    /// <summary>A SipHash-2-4 key. The default is the zero key.</summary>
    internal struct SipKey
    {
        public static readonly SipKey Zero = default(SipKey);

        public readonly ulong K0;
        public readonly ulong K1;

        public SipKey(ulong k0, ulong k1)
        {
            K0 = k0;
            K1 = k1;
        }

        public SipKey(Bytes bytes) : this(bytes.LittleEndian(0, 8), bytes.LittleEndian(8, 8))
        {
        }

        /// <summary>The hash of the eight bytes of `first`, followed by `rest`.</summary>
        public ulong Hash(ulong first, Bytes rest)
        {
            var state = new State {
                V0 = K0 ^ 0x736F6D6570736575,
                V1 = K1 ^ 0x646F72616E646F6D,
                V2 = K0 ^ 0x6C7967656E657261,
                V3 = K1 ^ 0x7465646279746573,
            };
            state.Absorb(first);
            int at = 0;
            for (; at + 8 <= rest.Length; at += 8) state.Absorb(rest.LittleEndian(at, 8));
            state.Absorb(rest.LittleEndian(at, rest.Length - at) | (ulong)(rest.Length + 8) << 56);
            state.V2 ^= 0xFF;
            state.Mix(4);
            return state.V0 ^ state.V1 ^ state.V2 ^ state.V3;
        }

        private struct State
        {
            public ulong V0, V1, V2, V3;

            public void Absorb(ulong word)
            {
                V3 ^= word;
                Mix(2);
                V0 ^= word;
            }

            public void Mix(int rounds)
            {
                for (int i = 0; i < rounds; i++)
                {
                    V0 += V1;
                    V1 = (V1 << 13 | V1 >> 51) ^ V0;
                    V0 = V0 << 32 | V0 >> 32;
                    V2 += V3;
                    V3 = (V3 << 16 | V3 >> 48) ^ V2;
                    V0 += V3;
                    V3 = (V3 << 21 | V3 >> 43) ^ V0;
                    V2 += V1;
                    V1 = (V1 << 17 | V1 >> 47) ^ V2;
                    V2 = V2 << 32 | V2 >> 32;
                }
            }
        }
    }
}
