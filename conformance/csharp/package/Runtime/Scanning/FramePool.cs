using System.Collections.Generic;

namespace Tightwire
{
    /// <summary>Recycles frames and all that they are made of.</summary>
    internal sealed class FramePool
    {
        public readonly ArrayPool<uint> Cells = new ArrayPool<uint>();
        public readonly ArrayPool<CellState> States = new ArrayPool<CellState>();
        public readonly ArrayPool<byte> Bytes = new ArrayPool<byte>();
        public readonly ArrayPool<Table> TableLists = new ArrayPool<Table>();

        private readonly Stack<Frame> frames = new Stack<Frame>();
        private readonly Stack<Table> tables = new Stack<Table>();

        public Frame RentFrame(Plan plan, int costLimit)
        {
            Frame frame = frames.Count > 0 ? frames.Pop() : new Frame(this);
            frame.Start(plan, costLimit);
            return frame;
        }

        public Table RentTable(Node node, Table parent, int childIndex)
        {
            Table table = tables.Count > 0 ? tables.Pop() : new Table();
            table.Node = node;
            table.Parent = parent;
            table.ChildIndex = childIndex;
            table.Depth = parent == null ? 0 : parent.Depth + 1;
            table.Children = TableLists.Rent(node.Children.Length);
            table.Rows = 0;
            table.Elapsed = 0;
            return table;
        }

        public void Return(Frame frame) => frames.Push(frame);

        public void Return(Table table)
        {
            TableLists.Return(ref table.Children);
            Cells.Return(ref table.Cells);
            States.Return(ref table.States);
            Bytes.Return(ref table.Calm);
            tables.Push(table);
        }
    }
}
