namespace Tightwire
{
    /// <summary>The rows of one node at one place in a frame, row after row.</summary>
    internal sealed class Table
    {
        public Node Node;

        /// <summary>Null for the root and the exceptions.</summary>
        public Table Parent;
        public int ChildIndex;
        public int Depth;

        /// <summary>By the node's child index; null where there are no rows.</summary>
        public Table[] Children = ArrayPool<Table>.None;

        /// <summary>The table's place in its frame's list.</summary>
        public int Index;
        public int FirstSite;
        public int Rows;
        public uint[] Cells = ArrayPool<uint>.None;

        // What later frames need of a baseline: a state for each lane of each row, and a calm count
        // for each lane.
        public CellState[] States = ArrayPool<CellState>.None;
        public byte[] Calm = ArrayPool<byte>.None;
        public double Elapsed;

        /// <summary>How the parent's node refers to this table, or null.</summary>
        public Child Child => Parent?.Node.Children[ChildIndex];

        public static long Stride(long rows) => rows <= 1 ? rows : (rows + 7) & ~7L;

        /// <summary>Where a row starts in `Cells`.</summary>
        public int Start(int row) => row * Node.Columns;
    }

    internal struct CellState
    {
        public const byte FreshClass = 34;

        public uint Trend;
        public byte Class;
        public byte Choice;
    }
}
