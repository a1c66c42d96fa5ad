using System.Runtime.CompilerServices;

namespace Tightwire
{
    /// <summary>Arithmetic on the format's 32-bit cells.</summary>
    internal static class Cell
    {
        private static readonly byte[] ByteLengths = MakeByteLengths();

        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        public static uint Abs(uint cell) => (int)cell < 0 ? 0 - cell : cell;

        /// <summary>The number of bits in `cell`.</summary>
        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        public static int Length(uint cell)
        {
            if (cell < 1 << 8) return ByteLengths[cell];
            if (cell < 1 << 16) return 8 + ByteLengths[cell >> 8];
            return cell < 1 << 24 ? 16 + ByteLengths[cell >> 16] : 24 + ByteLengths[cell >> 24];
        }

        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        public static uint LowBits(uint cell, int count) => (uint)(cell & ((1UL << count) - 1));

        /// <summary>The remainder that is not negative.</summary>
        public static long Modulo(long value, long divisor)
        {
            long remainder = value % divisor;
            return remainder < 0 ? remainder + divisor : remainder;
        }

        /// <summary>A number held in no, one or two cells.</summary>
        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        public static ulong Load(uint[] cells, int at, int count)
        {
            if (count == 0) return 0;
            return count == 1 ? cells[at] : cells[at] | (ulong)cells[at + 1] << 32;
        }

        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        public static void Store(uint[] cells, int at, int count, ulong value)
        {
            if (count > 0) cells[at] = (uint)value;
            if (count > 1) cells[at + 1] = (uint)(value >> 32);
        }

        public static void FromBytes(Bytes bytes, uint[] cells, int at)
        {
            for (int i = 0; i < bytes.Length / 4; i++)
            {
                cells[at + i] = (uint)bytes.LittleEndian(4 * i, 4);
            }
        }

        public static void ToBytes(uint[] cells, int at, int count, ByteBuffer output)
        {
            for (int i = 0; i < count; i++) output.AddLittleEndian(cells[at + i], 4);
        }

        private static byte[] MakeByteLengths()
        {
            var lengths = new byte[256];
            for (int i = 1; i < lengths.Length; i++) lengths[i] = (byte)(lengths[i / 2] + 1);
            return lengths;
        }
    }
}
