namespace Tightwire
{
    /// <summary>
    /// Finds the baseline row that has a row's key (PAIR-KEY). Most tables need few searches, and
    /// those walk the rows. Any more use an index, for which each baseline row is hashed once.
    /// </summary>
    internal sealed class KeyFinder
    {
        private const int MostWalks = 16;

        /// <summary>The limit on cost keeps a table's rows below this.</summary>
        private const long RowMask = (1 << 20) - 1;

        /// <summary>For each baseline row, its key's hash and its number, ascending.</summary>
        private long[] index = new long[16];
        private bool isIndexed;
        private int walks;

        private Frame frame, baseline;
        private Table table, old;
        private int[] keyLanes;

        public void Start(Frame frame, Table table, Frame baseline, Table old, int[] keyLanes)
        {
            this.frame = frame;
            this.table = table;
            this.baseline = baseline;
            this.old = old;
            this.keyLanes = keyLanes;
            isIndexed = false;
            walks = 0;
        }

        /// <summary>
        /// `expected` if it has the key, or else the first row of the baseline group that has, or
        /// else `Pairing.None`.
        /// </summary>
        public int Find(int row, int expected, Pairing.Group group)
        {
            if (expected < group.OldEnd && HasSameKey(row, expected)) return expected;
            return walks++ < MostWalks ? Walk(row, group) : LookUp(row, group);
        }

        private int Walk(int row, Pairing.Group group)
        {
            for (int oldRow = group.OldFirst; oldRow < group.OldEnd; oldRow++)
            {
                if (HasSameKey(row, oldRow)) return oldRow;
            }
            return Pairing.None;
        }

        private int LookUp(int row, Pairing.Group group)
        {
            if (!isIndexed) BuildIndex();
            long hash = Hash(frame, table, row);
            int at = Arrays.LowerBound(index, old.Rows, hash + group.OldFirst);
            for (; at < old.Rows && index[at] < hash + group.OldEnd; at++)
            {
                int oldRow = (int)(index[at] & RowMask);
                if (HasSameKey(row, oldRow)) return oldRow;
            }
            return Pairing.None;
        }

        /// <summary>It covers the whole table, since groups may share a baseline group.</summary>
        private void BuildIndex()
        {
            Arrays.Reserve(ref index, old.Rows);
            for (int row = 0; row < old.Rows; row++) index[row] = Hash(baseline, old, row) + row;
            Arrays.Sort(index, old.Rows);
            isIndexed = true;
        }

        /// <summary>The bits of `RowMask` are left clear.</summary>
        private long Hash(Frame owner, Table rows, int row)
        {
            ulong hash = 0;
            foreach (int key in keyLanes)
            {
                Lane lane = rows.Node.Lanes[key];
                Bytes text = lane.IsText ? owner.Text(rows, row, lane) : Bytes.Empty;
                hash = SipKey.Zero.Hash(hash ^ rows.Cells[rows.Start(row) + key], text);
            }
            return (long)hash & ~RowMask;
        }

        private bool HasSameKey(int row, int oldRow)
        {
            int at = table.Start(row), oldAt = old.Start(oldRow);
            foreach (int key in keyLanes)
            {
                if (table.Cells[at + key] != old.Cells[oldAt + key]) return false;
                Lane lane = table.Node.Lanes[key];
                if (lane.IsText
                    && !frame.Text(table, row, lane).SameAs(baseline.Text(old, oldRow, lane)))
                {
                    return false;
                }
            }
            return true;
        }
    }
}
