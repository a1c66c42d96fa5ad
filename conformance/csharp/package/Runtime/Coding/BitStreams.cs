using System.Runtime.CompilerServices;

namespace Tightwire
{
    /// <summary>Writes bits, each byte from its lowest bit up.</summary>
    internal sealed class BitWriter
    {
        private ByteBuffer output;
        private ulong pending;
        private int pendingCount;

        public void Start(ByteBuffer target)
        {
            output = target;
            pending = 0;
            pendingCount = 0;
        }

        /// <summary>Writes the low `count` bits of `value`; 32 at most.</summary>
        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        public void Write(uint value, int count)
        {
            pending |= (ulong)Cell.LowBits(value, count) << pendingCount;
            for (pendingCount += count; pendingCount >= 8; pendingCount -= 8)
            {
                output.Add((byte)pending);
                pending >>= 8;
            }
        }

        /// <summary>
        /// A number from 1 up: its length less one, and then all but its top bit.
        /// </summary>
        public void WriteSized(uint value, int lengthBits)
        {
            int low = Cell.Length(value) - 1;
            Write((uint)low, lengthBits);
            Write(value, low);
        }

        public void PadToByte() => Write(0, -pendingCount & 7);
    }

    /// <summary>
    /// Reads bits, and zeros past the end. The caller checks `BytesRead` afterwards.
    /// </summary>
    internal sealed class BitReader
    {
        private Bytes input;
        private ulong pending;
        private int pendingCount;

        /// <summary>The bytes that have been touched, which may be more than there are.</summary>
        public int BytesRead { get; private set; }

        public void Start(Bytes source)
        {
            input = source;
            pending = 0;
            pendingCount = BytesRead = 0;
        }

        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        public uint Read(int count)
        {
            for (; pendingCount < count; pendingCount += 8, BytesRead++)
            {
                if (BytesRead < input.Length) pending |= (ulong)input[BytesRead] << pendingCount;
            }
            uint value = Cell.LowBits((uint)pending, count);
            pending >>= count;
            pendingCount -= count;
            return value;
        }

        /// <summary>See `BitWriter.WriteSized`.</summary>
        public uint ReadSized(int lengthBits)
        {
            int low = (int)Read(lengthBits);
            return 1u << low | Read(low);
        }
    }
}
