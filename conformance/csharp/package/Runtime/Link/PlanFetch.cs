namespace Tightwire
{
    /// <summary>A client's download of the server's preferred plan (FETCH-ASK).</summary>
    internal sealed class PlanFetch
    {
        private const long RetryDelay = 500 * Time.Millisecond;

        public readonly ulong PlanId;

        /// <summary>Null until a chunk tells its size.</summary>
        private byte[] file;
        private int firstMissing;

        /// <summary>A bit for each chunk that has come, from `firstMissing` on.</summary>
        private uint arrived;
        private long highestRequested = -1;

        public PlanFetch(ulong planId)
        {
            PlanId = planId;
        }

        public long Due { get; private set; }

        public void WriteRequest(long now, ByteBuffer body)
        {
            var request =
                new PlanMessage { PlanId = PlanId, Index = (uint)firstMissing, Detail = ~arrived };
            request.Write(body, BodyKind.PlanRequest);
            highestRequested = firstMissing + Cell.Length(request.Detail) - 1;
            Due = now + RetryDelay;
        }

        /// <summary>Returns the plan if this body completes a valid one, and else null.</summary>
        public Plan Receive(long now, Bytes body)
        {
            PlanMessage chunk;
            if (!PlanMessage.Read(body, BodyKind.PlanChunk, out chunk) || !IsWanted(chunk))
            {
                return null;
            }
            byte[] target = file ?? new byte[chunk.Detail];
            Bytes place = PlanMessage.Chunk(new Bytes(target), (int)chunk.Index);
            if (place.Length != body.Length - PlanMessage.Size) return null;
            file = target;
            body.From(PlanMessage.Size).CopyTo(file, place.Offset);
            arrived |= 1u << (int)(chunk.Index - firstMissing);
            for (; (arrived & 1) != 0; arrived >>= 1) firstMissing++;

            int count = PlanMessage.ChunkCount(file.Length);
            if (chunk.Index == highestRequested || chunk.Index == count - 1) Due = now;
            if (firstMissing < count) return null;
            Due = Time.Never;
            return Load();
        }

        private bool IsWanted(PlanMessage chunk) =>
            chunk.PlanId == PlanId && chunk.Detail <= Limits.PlanBytes
            && (file == null || chunk.Detail == file.Length) && chunk.Index >= firstMissing
            && chunk.Index < firstMissing + PlanMessage.ChunksPerRequest
            && chunk.Index < PlanMessage.ChunkCount((int)chunk.Detail);

        private Plan Load()
        {
            try
            {
                Plan plan = Plan.Load(file);
                return plan.Id == PlanId ? plan : null;
            }
            catch (PlanException)
            {
                // The link goes on with the plan that it has, or with none.
                return null;
            }
        }
    }
}
