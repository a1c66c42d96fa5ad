using System;

namespace Tightwire
{
    internal enum NodeKind
    {
        Message,
        Element,
        Opaque,
        Layout
    }

    /// <summary>
    /// One kind of row. Its columns are its lanes, its text columns and its slots.
    /// </summary>
    internal sealed class Node
    {
        public readonly NodeKind Kind;
        public readonly Lane[] Lanes;
        public readonly Lane[] TextLanes;
        public readonly int TextColumns;
        public readonly int FirstSlot;
        public readonly int Columns;
        public readonly Codec[] Codecs;
        public readonly FieldList Fields;
        public readonly Part[] Parts;
        public readonly Child[] Children;
        public readonly int[] Order;
        public readonly int[] StreamLanes;

        /// <summary>A lane, or -1.</summary>
        public readonly int Clock;
        public readonly bool ClockIsFloat;
        public readonly int ContextMap;
        public readonly int FirstEscape;
        public readonly int RowCost;

        public Node(ProtoMessage message)
        {
            message.CheckName(1);
            Kind = (NodeKind)message.Enum(2, (int)NodeKind.Layout);
            int laneCount = 0;
            Lanes = message.Messages(3, lane => new Lane(lane, laneCount++));
            TextLanes = Array.FindAll(Lanes, lane => lane.IsText);
            TextColumns = message.Index(4);
            FirstSlot = Lanes.Length + TextColumns;
            Columns = FirstSlot + message.Index(5);
            Codecs = message.Messages(6, codec => Codec.Create(new CodecSpec(codec)));
            var positions = new PositionCounter();
            Fields = new FieldList(message, 7, positions, 0);
            FirstEscape = positions.Take();
            Parts = message.Messages(8, part => new Part(part));
            Children = message.Messages(9, child => new Child(child));
            Order = message.PackedIndexes(10);
            if (Order.Length == 0) Order = Array.ConvertAll(Lanes, lane => lane.Index);
            StreamLanes = message.PackedIndexes(11);
            Clock = message.OptionalIndex(12);
            ClockIsFloat = message.Bool(13);
            ContextMap = message.Index(14);
            RowCost = Math.Max(Math.Max(Columns + Children.Length, FirstEscape - 1),
                               Math.Max(Codecs.Length, Parts.Length));
        }

        public int Index { get; private set; }

        /// <summary>Ties the node to the others, once all are read.</summary>
        public void Resolve(Plan plan, int index)
        {
            Index = index;
            foreach (Child child in Children) child.Node = plan.NodeAt(child.NodeIndex);
        }
    }

    /// <summary>Rows of another node that belong to a row of this one.</summary>
    internal sealed class Child
    {
        public readonly int NodeIndex;
        public readonly Flag Rows;
        public readonly int[] KeyLanes;
        public readonly bool IsStream;
        public Node Node;

        public Child(ProtoMessage message)
        {
            NodeIndex = message.Index(1);
            Rows = new Flag(message.Message(2));
            KeyLanes = message.PackedIndexes(3);
            IsStream = message.Bool(4);
            message.CheckName(5);
        }

        /// <summary>How many belong to the row that starts at `at`.</summary>
        public uint RowCount(uint[] cells, int at)
        {
            if (Rows.Mask == 0) return cells[at + Rows.Column];
            return Rows.Holds(cells, at) ? 1u : 0u;
        }
    }

    /// <summary>Picks a child by a number, or by a type's name.</summary>
    internal sealed class Case
    {
        public readonly ulong Number;
        public readonly Bytes TypeName;
        public readonly int Child;

        public Case(ProtoMessage message)
        {
            Number = message.UInt64(1);
            TypeName = message.Delimited(2);
            Child = message.Index(3);
        }
    }
}
