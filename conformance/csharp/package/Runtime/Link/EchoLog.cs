using System;

namespace Tightwire
{
    /// <summary>
    /// The echoes of the last packets sent, which a true reset must know (CLIENT-RESET).
    /// </summary>
    internal sealed class EchoLog
    {
        private const int Capacity = 64;

        private readonly ulong[] values = new ulong[Capacity];
        private readonly int[] lengths = new int[Capacity];
        private long added;

        public void Clear() => added = 0;

        public void Add(Bytes echo)
        {
            values[added % Capacity] = echo.LittleEndian(0, echo.Length);
            lengths[added++ % Capacity] = echo.Length;
        }

        public bool Contains(Bytes echo)
        {
            for (int i = 0; i < Math.Min(added, Capacity); i++)
            {
                if (lengths[i] == echo.Length && values[i] == echo.LittleEndian(0, echo.Length))
                {
                    return true;
                }
            }
            return false;
        }
    }
}
