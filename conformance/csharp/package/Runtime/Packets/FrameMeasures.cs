namespace Tightwire
{
    /// <summary>What both ends work out from a frame, to keep the same baselines.</summary>
    internal static class FrameMeasures
    {
        /// <summary>BASE-STREAM.</summary>
        public static ulong Stream(Frame frame)
        {
            ulong hash = 0;
            for (int i = 0; i < frame.TableCount; i++)
            {
                Table table = frame.Tables[i];
                bool isStream = table.Parent != null && table.Child.IsStream;
                if ((!isStream && table.Node.StreamLanes.Length == 0) || IsInList(table)) continue;
                if (isStream)
                {
                    hash = Mix(hash, (ulong)table.Parent.Node.Index << 32 | (uint)table.ChildIndex);
                }
                foreach (int index in table.Node.StreamLanes)
                {
                    hash = Mix(hash, table.Cells[index]);
                    Lane lane = table.Node.Lanes[index];
                    Bytes text = lane.IsText ? frame.Text(table, 0, lane) : Bytes.Empty;
                    for (int k = 0; k < text.Length; k++) hash = Mix(hash, text[k]);
                }
            }
            return hash;
        }

        /// <summary>BASE-BUDGET.</summary>
        public static long Weight(Frame frame)
        {
            long weight = 128;
            for (int i = 0; i < frame.TableCount; i++)
            {
                Table table = frame.Tables[i];
                weight += 64 + 10 * table.Node.FirstSlot * Table.Stride(table.Rows);
                foreach (Lane lane in table.Node.TextLanes)
                {
                    for (int row = 0; row < table.Rows; row++)
                    {
                        weight += frame.Text(table, row, lane).Length;
                    }
                }
            }
            return weight;
        }

        private static bool IsInList(Table table)
        {
            for (; table.Parent != null; table = table.Parent)
            {
                if (table.Parent.Node.Kind == NodeKind.Message && table.Child.Rows.Mask == 0)
                {
                    return true;
                }
            }
            return false;
        }

        private static ulong Mix(ulong hash, ulong value)
        {
            ulong product = (hash ^ value) * 0x9E3779B97F4A7C15;
            return (product << 29 | product >> 35) + 1;
        }
    }
}
