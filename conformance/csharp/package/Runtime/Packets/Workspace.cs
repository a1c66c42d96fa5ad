namespace Tightwire
{
    /// <summary>
    /// Pools and scratch space that all the channels of one client or server share.
    /// </summary>
    internal sealed class Workspace
    {
        public readonly FramePool Frames = new FramePool();
        public readonly Writer Writer = new Writer();
        public readonly Scanner Scanner;
        public readonly FrameEncoder Encoder = new FrameEncoder();
        public readonly FrameDecoder Decoder = new FrameDecoder();
        public readonly BitWriter BitWriter = new BitWriter();
        public readonly BitReader BitReader = new BitReader();

        // Outgoing bytes, from the innermost layer out.
        public readonly ByteBuffer Piece = new ByteBuffer();
        public readonly ByteBuffer Body = new ByteBuffer();
        public readonly ByteBuffer Fragment = new ByteBuffer();
        public readonly ByteBuffer Packet = new ByteBuffer();

        /// <summary>An incoming body that came in fragments.</summary>
        public readonly ByteBuffer Joined = new ByteBuffer();

        public Workspace()
        {
            Scanner = new Scanner(Frames, Writer);
        }

        /// <summary>
        /// Scans a kept piece's datagram as a baseline (PIECE-CHOICE). Null if that fails.
        /// </summary>
        public Frame ScanKept(Direction direction, Bytes datagram, int costLimit)
        {
            int restoredSize;
            Frame frame = Scanner.Scan(direction, datagram, costLimit, out restoredSize);
            for (int i = 0; frame != null && i < frame.TableCount; i++)
            {
                Table table = frame.Tables[i];
                frame.ResetHistory(table);
                int count = table.Rows * table.Node.Lanes.Length;
                for (int k = 0; k < count; k++) table.States[k].Class = CellState.FreshClass;
            }
            return frame;
        }
    }
}
