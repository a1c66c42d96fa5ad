namespace Tightwire
{
    internal enum FieldKind
    {
        UInt32,
        Int32,
        SInt32,
        UInt64,
        SInt64,
        Fixed32,
        Fixed64,
        Text,
        Inline,
        Message,
        Repeated,
        Packed,
        Embedded,
    }

    /// <summary>A protobuf field, and the columns or the child that hold it.</summary>
    internal sealed class Field
    {
        private const int MaxInlineLevels = 8;

        public readonly uint Tag;
        public readonly FieldKind Kind;
        public readonly int Column;
        public readonly int TextColumn;
        public readonly Flag Present;
        public readonly uint Low;
        public readonly uint Span;

        /// <summary>Null unless the field is inline.</summary>
        public readonly FieldList Fields;
        public readonly int Child;
        public readonly uint SelectorTag;

        /// <summary>Null unless the field is embedded.</summary>
        public readonly Case[] Cases;
        public readonly bool IsJoint;

        /// <summary>The selector is no URL, so all of it is the type's name.</summary>
        public readonly bool WholeName;
        public readonly int Position;

        /// <summary>How many cells a value takes.</summary>
        public readonly int Cells;

        public Field(ProtoMessage message, PositionCounter positions, int level)
        {
            Tag = message.UInt32(1);
            Kind = (FieldKind)message.Enum(2, (int)FieldKind.Embedded);
            Column = message.Index(3);
            TextColumn = message.Index(4);
            Present = new Flag(message.Message(5));
            Low = message.UInt32(6);
            Span = message.UInt32(7);
            Child = message.Index(9);
            bool embedded = Kind == FieldKind.Embedded;
            SelectorTag = embedded ? message.UInt32(10) : 0;
            Cases = embedded ? message.Messages(11, item => new Case(item)) : null;
            IsJoint = message.Bool(12);
            WholeName = message.Bool(13);
            Position = positions.Take();
            bool wide =
                Kind == FieldKind.UInt64 || Kind == FieldKind.SInt64 || Kind == FieldKind.Fixed64;
            Cells = wide ? 2 : 1;
            if (Kind != FieldKind.Inline) return;
            PlanException.Require(level < MaxInlineLevels, "too many levels of inline fields");
            Fields = new FieldList(message, 8, positions, level + 1);
        }

        public bool IsValue => Kind <= FieldKind.Text;
    }

    internal sealed class FieldList
    {
        public readonly Field[] Items;
        public readonly int EndPosition;

        public FieldList(ProtoMessage owner, int number, PositionCounter positions, int level)
        {
            Items = owner.Messages(number, field => new Field(field, positions, level));
            EndPosition = positions.Take();
        }

        public int PositionAt(int index) => index < Items.Length ? Items[index].Position
                                                                 : EndPosition;
    }

    /// <summary>Numbers the places in a row where an exception can stand.</summary>
    internal sealed class PositionCounter
    {
        private int next = 1;

        public int Take() => next++;
    }
}
