using System;

namespace Tightwire
{
    /// <summary>The counterpart in the baseline of each row of a frame (PAIR-POSITION).</summary>
    internal sealed class Pairing
    {
        public const int None = -1;

        private int[] baselineStarts = new int[16];

        /// <summary>By site: a row of the baseline table, or `None`.</summary>
        public int[] Counterparts = new int[16];

        /// <summary>
        /// The groups of the last table paired whose baseline groups are not empty.
        /// </summary>
        public Group[] Groups = new Group[16];
        public int GroupCount;

        /// <summary>Gives each row its default counterpart. `baseline` may be null.</summary>
        public void PairByPosition(Table table, Table baseline)
        {
            Arrays.Reserve(ref Counterparts, table.FirstSite + table.Rows);
            for (int row = 0; row < table.Rows; row++) Counterparts[table.FirstSite + row] = None;
            GroupCount = 0;
            if (baseline == null) return;
            if (table.Parent == null)
            {
                AddGroup(table, 0, table.Rows, 0, baseline.Rows);
                return;
            }
            Arrays.Reserve(ref baselineStarts, baseline.Parent.Rows + 1);
            for (int row = 0; row < baseline.Parent.Rows; row++)
            {
                baselineStarts[row + 1] = GroupEnd(baseline, row, baselineStarts[row]);
            }
            for (int row = 0, first = 0; row < table.Parent.Rows; row++)
            {
                int end = GroupEnd(table, row, first);
                int old = Counterparts[table.Parent.FirstSite + row];
                if (old != None)
                {
                    AddGroup(table, first, end, baselineStarts[old], baselineStarts[old + 1]);
                }
                first = end;
            }
        }

        public bool PairsEveryRow(Table table)
        {
            for (int row = 0; row < table.Rows; row++)
            {
                if (Counterparts[table.FirstSite + row] == None) return false;
            }
            return true;
        }

        /// <summary>
        /// Limited to the table, since a badly wired plan can scan a wrong count.
        /// </summary>
        private static int GroupEnd(Table table, int parentRow, int first)
        {
            long rows = table.Child.RowCount(table.Parent.Cells, table.Parent.Start(parentRow));
            return (int)Math.Min(first + rows, table.Rows);
        }

        private void AddGroup(Table table, int first, int end, int oldFirst, int oldEnd)
        {
            if (oldFirst == oldEnd) return;
            Arrays.Reserve(ref Groups, GroupCount + 1);
            Groups[GroupCount++] =
                new Group { First = first, End = end, OldFirst = oldFirst, OldEnd = oldEnd };
            for (int row = first, old = oldFirst; row < end && old < oldEnd; row++, old++)
            {
                Counterparts[table.FirstSite + row] = old;
            }
        }

        /// <summary>The rows of one parent row, and those of its counterpart.</summary>
        public struct Group
        {
            public int First, End, OldFirst, OldEnd;
        }
    }
}
