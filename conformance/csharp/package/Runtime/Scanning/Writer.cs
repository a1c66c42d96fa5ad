namespace Tightwire
{
    /// <summary>Turns a frame into a datagram.</summary>
    internal sealed class Writer
    {
        public readonly RestoredFrame Source = new RestoredFrame();
        public readonly ByteBuffer Output = new ByteBuffer();

        private readonly MessageWriter messages;
        private readonly LayoutWriter layouts;

        /// <summary>The last datagram had a record that was too long for its `PAD`.</summary>
        public bool OverranPad;

        public Writer()
        {
            messages = new MessageWriter(this);
            layouts = new LayoutWriter(this);
        }

        /// <summary>
        /// Checked as writing goes, since a small frame can stand for a huge result.
        /// </summary>
        public bool Fits => Output.Length <= Limits.DatagramBytes;

        /// <summary>The datagram is valid until the next call.</summary>
        public bool Write(Frame frame, out Bytes datagram)
        {
            Output.Clear();
            OverranPad = false;
            bool written = Source.Restore(frame) && WriteRow(Source.Root);
            datagram = Output.Content;
            return written;
        }

        public bool WriteRow(Row row)
        {
            Node node = row.Table.Node;
            switch (node.Kind)
            {
            case NodeKind.Layout: return layouts.Write(row);
            case NodeKind.Opaque:
                Output.Add(Source.Frame.Text(Source.Cells, row.At, 0, node.Lanes[0].TextColumn));
                return Fits;
            default: return messages.Write(row, node.Fields);
            }
        }
    }
}
