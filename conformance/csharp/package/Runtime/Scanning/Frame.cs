namespace Tightwire
{
    /// <summary>
    /// A datagram as tables of integers. A text column's cell is where the text starts in the
    /// frame's own bytes or, with the top bit set, in the plan file.
    /// </summary>
    internal sealed class Frame
    {
        private const uint InPlan = 1u << 31;

        private readonly FramePool pool;
        private byte[] texts = ArrayPool<byte>.None;
        private int textsUsed;
        private int costLimit;

        public Plan Plan;
        public Table[] Tables = ArrayPool<Table>.None;
        public int TableCount;

        /// <summary>The last table, or null if there are no exceptions.</summary>
        public Table Exceptions;
        public int Cost;
        public long Age;

        /// <summary>A scanned datagram had a message in several pieces (SCAN-KNOWN).</summary>
        public bool IsSplit;

        public Frame(FramePool pool)
        {
            this.pool = pool;
        }

        public Table Root => Tables[0];

        /// <summary>The text cell for bytes that lie in the frame's plan file.</summary>
        public static uint TextInPlan(Bytes text) => InPlan | (uint)text.Offset;

        public void Start(Plan plan, int costLimit)
        {
            Plan = plan;
            this.costLimit = costLimit;
            TableCount = textsUsed = Cost = 0;
            Exceptions = null;
            Age = 0;
            IsSplit = false;
        }

        /// <summary>Gives the frame back to its pool. It must not be used again.</summary>
        public void Release()
        {
            for (int i = 0; i < TableCount; i++) pool.Return(Tables[i]);
            pool.TableLists.Return(ref Tables);
            pool.Bytes.Return(ref texts);
            pool.Return(this);
        }

        /// <summary>Null past a limit.</summary>
        public Table AddRoot(Node node) => AddTable(node, null, 0, 1);

        /// <summary>Null past a limit.</summary>
        public Table AddExceptions(long rows) => Exceptions = AddTable(Plan.ExceptionNode, null, 0,
                                                                       rows);

        /// <summary>
        /// Adds rows of zeros to a child's table, and returns that. Null past a limit.
        /// </summary>
        public Table AddChildRows(Table parent, int childIndex, long rows)
        {
            Table table = parent.Children[childIndex];
            if (table != null) return AddRows(table, rows) ? table : null;
            Node node = parent.Node.Children[childIndex].Node;
            return parent.Children[childIndex] = AddTable(node, parent, childIndex, rows);
        }

        /// <summary>
        /// Relists the tables breadth first, once a scan has made them depth first.
        /// </summary>
        public void SortTables()
        {
            int listed = 1;
            for (int i = 0; i < listed; i++)
            {
                Table parent = Tables[i];
                for (int child = 0; child < parent.Node.Children.Length; child++)
                {
                    if (parent.Children[child] != null) List(parent.Children[child], listed++);
                }
            }
        }

        /// <summary>Gives a table zeroed states and calm counts.</summary>
        public void ResetHistory(Table table)
        {
            pool.States.Return(ref table.States);
            pool.Bytes.Return(ref table.Calm);
            table.States = pool.States.Rent(table.Rows * table.Node.Lanes.Length);
            table.Calm = pool.Bytes.Rent(table.Node.Lanes.Length);
        }

        /// <summary>Empty if a badly wired plan has overwritten the cells.</summary>
        public Bytes Text(uint[] cells, int at, int lengthColumn, int textColumn)
        {
            uint length = cells[at + lengthColumn], start = cells[at + textColumn];
            Bytes store = start >= InPlan ? Plan.File : new Bytes(texts, 0, textsUsed);
            start &= ~InPlan;
            bool fits = (long)start + length <= store.Length;
            return fits ? store.Slice((int)start, (int)length) : Bytes.Empty;
        }

        public Bytes Text(Table table, int row, Lane lane) => Text(table.Cells, table.Start(row),
                                                                   lane.Index, lane.TextColumn);

        /// <summary>Copies a text into the frame, and sets both of its cells.</summary>
        public void SetText(Table table, int row, Lane lane, Bytes text)
        {
            pool.Bytes.Reserve(ref texts, textsUsed + text.Length);
            text.CopyTo(texts, textsUsed);
            table.Cells[table.Start(row) + lane.Index] = (uint)text.Length;
            table.Cells[table.Start(row) + lane.TextColumn] = (uint)textsUsed;
            textsUsed += text.Length;
        }

        private Table AddTable(Node node, Table parent, int childIndex, long rows)
        {
            if (TableCount == Limits.Tables) return null;
            Table table = pool.RentTable(node, parent, childIndex);
            pool.TableLists.Reserve(ref Tables, TableCount + 1);
            List(table, TableCount++);
            return table.Depth <= Limits.Depth && AddRows(table, rows) ? table : null;
        }

        private void List(Table table, int index)
        {
            Tables[index] = table;
            table.Index = index;
            table.FirstSite = index == 0 ? 0 : Tables[index - 1].FirstSite + Tables[index - 1].Rows;
        }

        private bool AddRows(Table table, long rows)
        {
            if (rows > Limits.Cost) return false;
            long added = Table.Stride(table.Rows + rows) - Table.Stride(table.Rows);
            long cost = Cost + added * table.Node.RowCost;
            if (cost > costLimit) return false;
            Cost = (int)cost;
            table.Rows += (int)rows;
            pool.Cells.Reserve(ref table.Cells, table.Start(table.Rows));
            return true;
        }
    }

    /// <summary>One row of a table. It stays valid while the table grows.</summary>
    internal struct Row
    {
        public readonly Table Table;
        public readonly int Index;

        /// <summary>Where the row starts in the array that holds its cells.</summary>
        public readonly int At;

        public Row(Table table, int index, int at)
        {
            Table = table;
            Index = index;
            At = at;
        }

        public int Site => Table.FirstSite + Index;

        public static Row LastOf(Table table) => new Row(table, table.Rows - 1,
                                                         table.Start(table.Rows - 1));
    }
}
