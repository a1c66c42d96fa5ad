using System.Runtime.CompilerServices;

namespace Tightwire
{
    /// <summary>Some bits of one column. In each method, `at` is where the row starts.</summary>
    internal sealed class Flag
    {
        public readonly int Column;
        public readonly uint Mask;
        public readonly uint Match;

        public Flag(ProtoMessage message)
        {
            Column = message.Index(1);
            Mask = message.UInt32(2);
            Match = message.UInt32(3);
        }

        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        public bool Holds(uint[] cells, int at) => (cells[at + Column] & Mask) == Match;

        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        public void Set(uint[] cells, int at) => cells[at + Column] |= Match;

        /// <summary>The bits under the mask.</summary>
        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        public uint Bits(uint[] cells, int at) => Mask == 0 ? 0 : cells[at + Column] & Mask;

        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        public bool IsOpen(uint[] cells, int at) => Mask == 0 || (cells[at + Column] & Mask) != 0;
    }
}
