using System.Runtime.CompilerServices;

namespace Tightwire
{
    /// <summary>
    /// Gathers a frame's tokens, because they are entropy-coded last first (CODE-STREAM).
    /// </summary>
    internal sealed class TokenWriter
    {
        private EntropyTable[] tables = new EntropyTable[256];
        private Token[] tokens = new Token[256];
        private int count;

        public void Clear() => count = 0;

        /// <summary>A symbol, and then the low `extraCount` bits of `extra`.</summary>
        public void Add(EntropyTable table, int symbol, uint extra = 0, int extraCount = 0)
        {
            if (count == tokens.Length)
            {
                Arrays.Reserve(ref tokens, count + 1);
                Arrays.Reserve(ref tables, count + 1);
            }
            tables[count] = table;
            tokens[count].Symbol = (byte)symbol;
            tokens[count].Extra = extra;
            tokens[count++].ExtraCount = (byte)extraCount;
        }

        public void AddResidual(EntropyTable table, uint residual)
        {
            int symbol = Symbol.ForResidual(residual);
            Add(table, symbol, Symbol.ResidualBits(residual), symbol);
        }

        public void AddPlain(uint bits, int bitCount) => Add(null, 0, bits, bitCount);

        public void AddPlain(Bytes bytes)
        {
            for (int at = 0; at < bytes.Length; at += 4)
            {
                int size = System.Math.Min(4, bytes.Length - at);
                AddPlain((uint)bytes.LittleEndian(at, size), 8 * size);
            }
        }

        /// <summary>
        /// False, with nothing written, if a table has no way to send its symbol.
        /// </summary>
        public bool WriteTo(BitWriter output)
        {
            int state = 0;
            for (int i = count - 1; i >= 0 && state >= 0; i--)
            {
                if (tables[i] != null) state = Encode(tables[i], ref tokens[i], state);
            }
            if (state < 0) return false;
            output.Write((uint)state, 8);
            for (int i = 0; i < count; i++)
            {
                if (tables[i] != null) output.Write(tokens[i].Shed, tokens[i].ShedCount);
                if (tokens[i].ExtraCount != 0) output.Write(tokens[i].Extra, tokens[i].ExtraCount);
            }
            return true;
        }

        /// <summary>Returns the state before the token, or -1.</summary>
        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        private static int Encode(EntropyTable table, ref Token token, int state)
        {
            bool listed = table.Frequencies[token.Symbol] != 0;
            int symbol = listed ? token.Symbol : Symbol.Unlisted;
            int frequency = table.Frequencies[symbol];
            if (frequency == 0) return -1;
            int y = state + EntropyTable.States, shed = 9 - Cell.Length((uint)frequency);
            if (y >> shed < frequency) shed--;
            token.Shed = (ushort)(y & ((1 << shed) - 1) | (listed ? 0 : token.Symbol << shed));
            token.ShedCount = (byte)(listed ? shed : shed + Symbol.UnlistedBits);
            return table.PlaceStates[table.FirstPlaces[symbol] + (y >> shed) - frequency];
        }

        private struct Token
        {
            public uint Extra;

            /// <summary>The state's bits, and then the symbol itself if it is unlisted.</summary>
            public ushort Shed;
            public byte ShedCount, Symbol, ExtraCount;
        }
    }
}
