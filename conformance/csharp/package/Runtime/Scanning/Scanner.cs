using System;

namespace Tightwire
{
    /// <summary>Turns a datagram into a frame (SCAN-LIMITS, SCAN-ESCAPE).</summary>
    internal sealed class Scanner
    {
        public readonly ExceptionCollector Exceptions = new ExceptionCollector();

        private readonly FramePool pool;
        private readonly Writer writer;
        private readonly MessageScanner messages;
        private readonly LayoutScanner layouts;

        /// <summary>The frame that is being made.</summary>
        public Frame Frame;

        /// <summary>An embedded field has picked a child.</summary>
        public bool HasEmbedded;

        /// <summary>A record was too long for its `PAD`.</summary>
        public bool OverranPad;

        public Scanner(FramePool pool, Writer writer)
        {
            this.pool = pool;
            this.writer = writer;
            messages = new MessageScanner(this);
            layouts = new LayoutScanner(this);
        }

        /// <summary>Null if the scan fails. It may use the writer.</summary>
        public Frame Scan(Direction direction, Bytes datagram, int costLimit, out int restoredSize)
        {
            restoredSize = datagram.Length;
            Frame = pool.RentFrame(direction.Plan, costLimit);
            Exceptions.Clear();
            HasEmbedded = OverranPad = false;
            Bytes written = datagram;
            if (Fill(direction.Root, datagram) && (!direction.MayGrow || WriteBack(out written)))
            {
                restoredSize = Math.Max(restoredSize, written.Length);
                return Frame;
            }
            Frame.Release();
            return null;
        }

        /// <summary>
        /// Scans a row from the start of `bytes`. Returns how many it took, or -1.
        /// </summary>
        public int ScanRow(Row row, Bytes bytes)
        {
            Node node = row.Table.Node;
            switch (node.Kind)
            {
            case NodeKind.Layout: return layouts.Scan(row, bytes);
            case NodeKind.Opaque:
                Frame.SetText(row.Table, row.Index, node.Lanes[0], bytes);
                return bytes.Length;
            default: return messages.Scan(row, node.Fields, bytes) ? bytes.Length : -1;
            }
        }

        /// <summary>Scans a new row of a child, and returns what `ScanRow` does.</summary>
        public int ScanChild(Row parent, int child, Bytes bytes)
        {
            Table table = Frame.AddChildRows(parent.Table, child, 1);
            return table == null ? -1 : ScanRow(Row.LastOf(table), bytes);
        }

        /// <summary>SCAN-PARTS. A codec whose codes are in slots is an axis of a cell.</summary>
        private static bool MissesWhenSplit(Node node, CodecSpec spec)
        {
            return spec.IsQuaternion || spec.Clamp || spec.Turn != 0
                   || (spec.CodeCells > 0 && spec.CodeColumn >= node.FirstSlot);
        }

        private bool Fill(Node rootNode, Bytes datagram)
        {
            Table root = Frame.AddRoot(rootNode);
            if (root == null || datagram.Length == 0) return false;
            if (ScanRow(Row.LastOf(root), datagram) != datagram.Length) return false;
            if (Frame.IsSplit && HasEmbedded) return false;
            Frame.SortTables();
            for (int i = 0; i < Frame.TableCount; i++) Quantize(Frame.Tables[i]);
            return Exceptions.AddTableTo(Frame);
        }

        /// <summary>
        /// False if writing fails, or if it overruns a `PAD` and the scan overran none.
        /// </summary>
        private bool WriteBack(out Bytes written)
        {
            return writer.Write(Frame, out written) && (OverranPad || !writer.OverranPad);
        }

        private void Quantize(Table table)
        {
            Node node = table.Node;
            uint[] cells = table.Cells;
            for (int i = 0; i < node.Codecs.Length; i++)
            {
                Codec codec = node.Codecs[i];
                CodecSpec spec = codec.Spec;
                bool mustMiss = Frame.IsSplit && MissesWhenSplit(node, spec);
                for (int row = 0, at = 0; row < table.Rows; row++, at += node.Columns)
                {
                    if (!spec.Gate.IsOpen(cells, at))
                    {
                        for (int k = 0; k < spec.CodeCells; k++)
                        {
                            cells[at + spec.CodeColumn + k] = 0;
                        }
                    }
                    else if (!codec.QuantizeRow(Frame, cells, at) || mustMiss)
                    {
                        Exceptions.AddEscape(new Row(table, row, at), node.FirstEscape + i, spec);
                    }
                }
            }
        }
    }
}
