using System.Runtime.CompilerServices;

namespace Tightwire
{
    /// <summary>
    /// Reads protobuf's wire primitives. After a failure its position is unspecified.
    /// </summary>
    internal struct ByteReader
    {
        public const int VarintType = 0;
        public const int Fixed64Type = 1;
        public const int DelimitedType = 2;
        public const int GroupType = 3;
        public const int Fixed32Type = 5;
        private const int MaxOpenGroups = 64;

        private readonly byte[] data;
        private readonly int end;
        private int at;

        public ByteReader(Bytes bytes)
        {
            data = bytes.Array;
            at = bytes.Offset;
            end = at + bytes.Length;
        }

        public int Left => end - at;

        public Bytes Rest => new Bytes(data, at, end - at);

        /// <summary>What has been read since this reader was `earlier`.</summary>
        public Bytes Since(ByteReader earlier) => new Bytes(data, earlier.at, at - earlier.at);

        public void Skip(int count) => at += count;

        public bool Take(ulong count, out Bytes bytes)
        {
            bool fits = count <= (ulong)Left;
            bytes = new Bytes(data, at, fits ? (int)count : 0);
            at += bytes.Length;
            return fits;
        }

        public bool Fixed(int size, out ulong value)
        {
            value = 0;
            if (size > Left) return false;
            for (int i = size - 1; i >= 0; i--) value = value << 8 | data[at + i];
            at += size;
            return true;
        }

        [MethodImpl(MethodImplOptions.AggressiveInlining)]
        public bool Varint(out ulong value)
        {
            value = 0;
            for (int shift = 0; shift < 70 && at < end; shift += 7)
            {
                byte next = data[at++];
                value |= (ulong)(next & 0x7F) << shift;
                if (next < 0x80) return true;
            }
            return false;
        }

        public bool CanonicalVarint(out ulong value)
        {
            int start = at;
            if (!Varint(out value)) return false;
            int size = at - start;
            return size == 1 || (size == 10 ? data[at - 1] == 1 : data[at - 1] != 0);
        }

        /// <summary>A canonical length, and that many bytes.</summary>
        public bool Delimited(out Bytes bytes)
        {
            bytes = default(Bytes);
            ulong length;
            return CanonicalVarint(out length) && Take(length, out bytes);
        }

        /// <summary>Any well-formed field, canonical or not (SCAN-MALFORMED).</summary>
        public bool Field(out WireField field)
        {
            field = default(WireField);
            return Varint(out field.Tag) && FieldValue(ref field, 0);
        }

        private bool FieldValue(ref WireField field, int openGroups)
        {
            if (field.Tag < 8 || field.Tag > uint.MaxValue) return false;
            switch (field.WireType)
            {
            case VarintType: return Varint(out field.Value);
            case Fixed64Type: return Fixed(8, out field.Value);
            case Fixed32Type: return Fixed(4, out field.Value);
            case DelimitedType:
                return Varint(out field.Value) && Take(field.Value, out field.Bytes);
            case GroupType: return SkipGroup(field.Tag + 1, openGroups + 1);
            default: return false;
            }
        }

        private bool SkipGroup(ulong endTag, int openGroups)
        {
            if (openGroups > MaxOpenGroups) return false;
            var inner = default(WireField);
            while (Varint(out inner.Tag))
            {
                if (inner.Tag == endTag) return true;
                if (!FieldValue(ref inner, openGroups)) return false;
            }
            return false;
        }
    }

    internal struct WireField
    {
        public ulong Tag;
        public ulong Value;
        public Bytes Bytes;

        public int WireType => (int)(Tag & 7);

        public uint Number => (uint)(Tag >> 3);
    }
}
