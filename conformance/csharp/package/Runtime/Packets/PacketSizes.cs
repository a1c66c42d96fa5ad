using System;

namespace Tightwire
{
    /// <summary>How large an end lets its packets be.</summary>
    public sealed class PacketSizes
    {
        public static readonly PacketSizes Default = new PacketSizes(1200, 1452);

        /// <summary>The limit for packets that datagrams share, and for fragments.</summary>
        public readonly int Shared;

        /// <summary>A longer packet is split.</summary>
        public readonly int Whole;

        public PacketSizes(int shared, int whole)
        {
            if (shared < 512 || shared > whole)
            {
                throw new ArgumentException("Need 512 <= shared <= whole");
            }
            Shared = shared;
            Whole = whole;
        }
    }
}
