using System;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

namespace Tightwire
{
    /// <summary>
    /// Binary64 arithmetic. A runtime may keep a `float` wider than 32 bits, so none leaves this
    /// class: a binary32 is always passed as its bits.
    /// </summary>
    internal static class Real
    {
        private const double Rounder = 6755399441055744.0;

        public static ulong Bits(double value) => (ulong)BitConverter.DoubleToInt64Bits(value);

        public static double FromBits(ulong bits) => BitConverter.Int64BitsToDouble((long)bits);

        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        public static uint SingleBits(double value) => new Binary32 { Value = (float)value }.Bits;

        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        public static double FromSingleBits(uint bits) => new Binary32 { Bits = bits }.Value;

        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        public static double Round(double value) => (value + Rounder) - Rounder;

        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        public static uint ToCell(double value) => (uint)Bits(value + Rounder);

        public static double PowerOfTwo(int exponent) => FromBits((ulong)(exponent + 1023) << 52);

        /// <summary>NaN gives `low`.</summary>
        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        public static double Limit(double value, double low, double high)
        {
            if (value > high) return high;
            return value >= low ? value : low;
        }

        [StructLayout(LayoutKind.Explicit)]
        private struct Binary32
        {
            [FieldOffset(0)]
            public float Value;
            [FieldOffset(0)]
            public uint Bits;
        }
    }
}
