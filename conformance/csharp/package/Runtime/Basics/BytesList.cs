namespace Tightwire
{
    /// <summary>Copies of byte strings, in storage that is kept when the list is cleared.</summary>
    internal sealed class BytesList
    {
        private readonly ByteBuffer store = new ByteBuffer();
        private int[] starts = new int[16];

        public int Count { get; private set; }

        public Bytes this[int index] =>
            store.Content.Slice(starts[index], starts[index + 1] - starts[index]);

        public void Clear()
        {
            store.Clear();
            Count = 0;
        }

        public void Add(Bytes bytes)
        {
            store.Add(bytes);
            Arrays.Reserve(ref starts, Count + 2);
            starts[++Count] = store.Length;
        }
    }
}
