using System;

namespace Tightwire
{
    /// <summary>A view of part of an array. It does not own the bytes.</summary>
    public struct Bytes
    {
        public static readonly Bytes Empty = new Bytes(new byte[0]);

        public readonly byte[] Array;
        public readonly int Offset;
        public readonly int Length;

        public Bytes(byte[] array) : this(array, 0, array.Length)
        {
        }

        public Bytes(byte[] array, int offset, int length)
        {
            Array = array;
            Offset = offset;
            Length = length;
        }

        public byte this[int index] => Array[Offset + index];

        public Bytes Slice(int start, int length) => new Bytes(Array, Offset + start, length);

        public Bytes From(int start) => Slice(start, Length - start);

        public Bytes Last(int count) => Slice(Length - count, count);

        public void CopyTo(byte[] target, int at)
        {
            if (Length > 0) Buffer.BlockCopy(Array, Offset, target, at, Length);
        }

        public byte[] ToArray()
        {
            var copy = new byte[Length];
            CopyTo(copy, 0);
            return copy;
        }

        public bool SameAs(Bytes other)
        {
            if (Length != other.Length) return false;
            for (int i = 0; i < Length; i++)
            {
                if (this[i] != other[i]) return false;
            }
            return true;
        }

        internal ulong LittleEndian(int at, int size)
        {
            ulong value = 0;
            for (int i = size - 1; i >= 0; i--) value = value << 8 | this[at + i];
            return value;
        }

        internal ulong BigEndian(int at, int size)
        {
            ulong value = 0;
            for (int i = 0; i < size; i++) value = value << 8 | this[at + i];
            return value;
        }
    }
}
