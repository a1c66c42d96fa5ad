using System.Collections.Generic;

namespace Tightwire
{
    internal enum PartKind
    {
        Number,
        Bytes,
        Body,
        Repeat,
        Choice,
        Pad,
        Align
    }

    /// <summary>One step of a layout. Optional numbers are -1 if absent.</summary>
    internal sealed class Part
    {
        public readonly PartKind Kind;
        public readonly int Size;
        public readonly bool BigEndian;
        public readonly BitField[] Bits;
        public readonly int Column;
        public readonly int TextColumn;
        public readonly int Child;
        public readonly Case[] Cases;
        public readonly bool Counted;
        public readonly int LengthPart;
        public readonly int LengthBits;
        public readonly bool LengthFromStart;
        public readonly int FixedSize;
        public readonly int Reserve;
        public readonly bool OpenEnded;

        /// <summary>The `CaseKey` of each case whose number fits a cell, ascending.</summary>
        private readonly long[] caseKeys;

        public Part(ProtoMessage message)
        {
            Kind = (PartKind)message.Enum(1, (int)PartKind.Align);
            Size = message.Index(2);
            BigEndian = message.Bool(3);
            Bits = message.Messages(4, bits => new BitField(bits));
            Column = message.Index(5);
            TextColumn = message.Index(6);
            Child = message.Index(7);
            Cases = message.Messages(8, item => new Case(item));
            Counted = message.Bool(9);
            LengthPart = message.OptionalIndex(10);
            LengthBits = message.Index(11);
            LengthFromStart = message.Bool(12);
            FixedSize = message.OptionalIndex(13);
            Reserve = message.Index(14);
            OpenEnded = message.Bool(15);
            caseKeys = SortCases(Cases);
        }

        public bool IsPadding => Kind == PartKind.Pad || Kind == PartKind.Align;

        /// <summary>The zeros that padding takes, after `used` bytes of its record.</summary>
        public int PaddingAfter(int used)
        {
            if (Kind == PartKind.Align) return (Size - used % Size) % Size;
            return used < Size ? Size - used : 0;
        }

        /// <summary>Whether this is a `PAD` that `used` bytes have passed (LAYOUT-PAD).</summary>
        public bool IsOverrun(int used) => Kind == PartKind.Pad && used > Size;

        /// <summary>The child for the row that starts at `at`.</summary>
        public int PickChild(uint[] cells, int at)
        {
            uint number = cells[at + Column];
            int first = Arrays.LowerBound(caseKeys, caseKeys.Length, CaseKey(number, 0));
            if (first == caseKeys.Length) return Child;
            Case found = Cases[(int)caseKeys[first]];
            return found.Number == number ? found.Child : Child;
        }

        /// <summary>Of the cases with one number, the first has the lowest key.</summary>
        private static long CaseKey(uint number, int index) => (long)number << 32 | (uint)index;

        private static long[] SortCases(Case[] cases)
        {
            var keys = new List<long>();
            for (int i = 0; i < cases.Length; i++)
            {
                if (cases[i].Number <= uint.MaxValue) keys.Add(CaseKey((uint)cases[i].Number, i));
            }
            keys.Sort();
            return keys.ToArray();
        }
    }

    internal sealed class BitField
    {
        public readonly ulong Mask;
        public readonly int Shift;
        public readonly int Column;

        public BitField(ProtoMessage message)
        {
            Mask = message.UInt64(1);
            Column = message.Index(2);
            PlanException.Require(Mask != 0, "a bit field without bits");
            while ((Mask >> Shift & 1) == 0) Shift++;
        }
    }
}
