using System;

namespace Tightwire
{
    /// <summary>A plan file was refused. The message names the rule that it breaks.</summary>
    public sealed class PlanException : Exception
    {
        private PlanException(string message) : base(message)
        {
        }

        internal static void Require(bool holds, string problem)
        {
            if (!holds) throw new PlanException("Invalid plan: " + problem);
        }
    }
}
