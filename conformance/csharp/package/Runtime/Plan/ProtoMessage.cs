using System;
using System.Collections.Generic;

namespace Tightwire
{
    /// <summary>A message of plan.proto, read by the rules of PLAN-2.</summary>
    internal sealed class ProtoMessage
    {
        private readonly List<WireField> fields = new List<WireField>();

        /// <summary>The file's own message, which counts the fields of all within it.</summary>
        private readonly ProtoMessage file;

        private int fieldsRead;

        public ProtoMessage(Bytes bytes, ProtoMessage file = null)
        {
            this.file = file ?? this;
            var reader = new ByteReader(bytes);
            while (reader.Left > 0)
            {
                WireField field;
                bool sound = reader.Field(out field) && field.WireType != ByteReader.GroupType;
                PlanException.Require(sound, "malformed protobuf");
                PlanException.Require(++this.file.fieldsRead <= Limits.PlanFields, "too large");
                fields.Add(field);
            }
        }

        public bool Has(int number) => LastIndex(number) >= 0;

        public ulong UInt64(int number)
        {
            int index = LastIndex(number);
            if (index < 0) return 0;
            bool isNumber = fields[index].WireType != ByteReader.DelimitedType;
            PlanException.Require(isNumber, "bytes in place of a number");
            return fields[index].Value;
        }

        public uint UInt32(int number) => Narrow(UInt64(number));

        public int SInt32(int number)
        {
            uint zigzag = UInt32(number);
            return (int)(zigzag >> 1) ^ -(int)(zigzag & 1);
        }

        public bool Bool(int number) => UInt64(number) != 0;

        public double Double(int number) => Real.FromBits(UInt64(number));

        /// <summary>
        /// An index or a size. It saturates, so that sums of a few cannot overflow.
        /// </summary>
        public int Index(int number) => Saturate(UInt32(number));

        /// <summary>-1 if absent.</summary>
        public int OptionalIndex(int number) => Has(number) ? Index(number) : -1;

        public int Enum(int number, int last)
        {
            int value = Index(number);
            PlanException.Require(value <= last, "an unknown enum value");
            return value;
        }

        public Bytes Delimited(int number)
        {
            int index = LastIndex(number);
            return index < 0 ? Bytes.Empty : BytesOf(fields[index]);
        }

        /// <summary>A name affects no bit, but must be well-formed like any other field.</summary>
        public void CheckName(int number) => Delimited(number);

        public ProtoMessage Message(int number) => new ProtoMessage(Delimited(number), file);

        public T[] Repeated<T>(int number, Func<Bytes, T> read)
        {
            var items = new List<T>();
            foreach (WireField field in fields)
            {
                if (field.Number == number) items.Add(read(BytesOf(field)));
            }
            return items.ToArray();
        }

        public T[] Messages<T>(int number, Func<ProtoMessage, T> read) =>
            Repeated(number, bytes => read(new ProtoMessage(bytes, file)));

        public uint[] PackedUInt32(int number)
        {
            var values = new List<uint>();
            var reader = new ByteReader(Delimited(number));
            while (reader.Left > 0)
            {
                ulong value;
                PlanException.Require(reader.Varint(out value), "a malformed packed run");
                values.Add(Narrow(value));
            }
            return values.ToArray();
        }

        public int[] PackedIndexes(int number) => Array.ConvertAll(PackedUInt32(number), Saturate);

        public ulong[] PackedFixed64(int number)
        {
            Bytes bytes = Delimited(number);
            PlanException.Require(bytes.Length % 8 == 0, "a malformed packed run");
            var values = new ulong[bytes.Length / 8];
            for (int i = 0; i < values.Length; i++) values[i] = bytes.LittleEndian(8 * i, 8);
            return values;
        }

        private static int Saturate(uint value) => (int)Math.Min(value, 1u << 28);

        private static uint Narrow(ulong value)
        {
            PlanException.Require(value <= uint.MaxValue, "a 32-bit field with more bits");
            return (uint)value;
        }

        private static Bytes BytesOf(WireField field)
        {
            bool isBytes = field.WireType == ByteReader.DelimitedType;
            PlanException.Require(isBytes, "a number in place of bytes");
            return field.Bytes;
        }

        private int LastIndex(int number)
        {
            int index = fields.Count - 1;
            while (index >= 0 && fields[index].Number != number) index--;
            return index;
        }
    }
}
