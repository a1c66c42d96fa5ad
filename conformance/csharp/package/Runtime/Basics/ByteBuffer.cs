using System;
using System.Runtime.CompilerServices;

namespace Tightwire
{
    /// <summary>A growing run of bytes that keeps its storage when it is cleared.</summary>
    internal sealed class ByteBuffer
    {
        private byte[] data = new byte[64];

        /// <summary>May be lowered, to cut the content short.</summary>
        public int Length;

        /// <summary>Valid until the next change.</summary>
        public Bytes Content => new Bytes(data, 0, Length);

        public void Clear() => Length = 0;

        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        public void Add(byte value)
        {
            if (Length == data.Length) Arrays.Reserve(ref data, Length + 1);
            data[Length++] = value;
        }

        public void Add(Bytes bytes)
        {
            Arrays.Reserve(ref data, Length + bytes.Length);
            bytes.CopyTo(data, Length);
            Length += bytes.Length;
        }

        public void AddZeros(int count)
        {
            for (int i = 0; i < count; i++) Add(0);
        }

        public void AddLittleEndian(ulong value, int size)
        {
            for (int i = 0; i < size; i++) Add((byte)(value >> 8 * i));
        }

        public void AddBigEndian(ulong value, int size)
        {
            for (int i = size - 1; i >= 0; i--) Add((byte)(value >> 8 * i));
        }

        public void AddVarint(ulong value)
        {
            for (; value >= 0x80; value >>= 7) Add((byte)(value | 0x80));
            Add((byte)value);
        }

        /// <summary>Replaces `count` bytes at `at`, and moves what follows them.</summary>
        public void Replace(int at, int count, Bytes bytes)
        {
            int growth = bytes.Length - count;
            if (growth != 0)
            {
                Arrays.Reserve(ref data, Length + growth);
                Buffer.BlockCopy(data, at + count, data, at + bytes.Length, Length - at - count);
                Length += growth;
            }
            for (int i = 0; i < bytes.Length; i++) data[at + i] = bytes[i];
        }
    }
}
