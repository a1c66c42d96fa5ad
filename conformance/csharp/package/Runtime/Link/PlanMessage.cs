using System;

namespace Tightwire
{
    /// <summary>The start of a plan request or chunk.</summary>
    internal struct PlanMessage
    {
        public const int Size = 17;
        public const int ChunkBytes = 400;
        public const int ChunksPerRequest = 32;

        public ulong PlanId;
        public uint Index;

        /// <summary>A request's bit for each wanted chunk, or a chunk's file size.</summary>
        public uint Detail;

        public static int ChunkCount(int fileSize) => (fileSize + ChunkBytes - 1) / ChunkBytes;

        /// <summary>The part of a file that a chunk holds. The chunk must exist.</summary>
        public static Bytes Chunk(Bytes file, int index) =>
            file.Slice(index * ChunkBytes, Math.Min(ChunkBytes, file.Length - index * ChunkBytes));

        /// <summary>False if the body is of another kind, or too short.</summary>
        public static bool Read(Bytes body, byte kind, out PlanMessage message)
        {
            message = default(PlanMessage);
            if (body.Length < Size || body[0] != kind) return false;
            message.PlanId = body.LittleEndian(1, 8);
            message.Index = (uint)body.LittleEndian(9, 4);
            message.Detail = (uint)body.LittleEndian(13, 4);
            return true;
        }

        public void Write(ByteBuffer output, byte kind)
        {
            output.Clear();
            output.Add(kind);
            output.AddLittleEndian(PlanId, 8);
            output.AddLittleEndian(Index, 4);
            output.AddLittleEndian(Detail, 4);
        }
    }
}
